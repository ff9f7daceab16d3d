-- Reads: a result's itemsets. Writes nothing.
-- Gives the few that the summary shows, in an order that does not depend on the miner.
SELECT {groups} items,
    weighted_count,  -- if weighted
    count, support
FROM itemsets
WHERE size >= {size}
ORDER BY
    weighted_count DESC,  -- if weighted
    count DESC,  -- if not weighted
    size, {groups} items
LIMIT {top}
