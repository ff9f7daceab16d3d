-- Reads: a result's groups. Writes nothing.
-- Gives the largest ones.
SELECT {groups} baskets, min_count, skipped
FROM groups
WHERE {chosen}
ORDER BY baskets DESC
LIMIT {most}
