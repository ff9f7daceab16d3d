-- Reads:  a list level's cells, extensions and branches.
-- Writes: the baskets that hold every item ahead of their prefix, where those are several.
SELECT prefix, basket, min(weight) AS weight
FROM {cells} AS cells
JOIN {extensions} AS extensions USING (prefix, item)
JOIN {branches} AS branches USING (prefix)
WHERE grows AND items_ahead > 1 AND NOT (extensions.perfect OR passed)
GROUP BY prefix, basket, items_ahead
HAVING count(*) = items_ahead
