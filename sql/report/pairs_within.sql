-- Reads: a result's itemsets, only their sizes. Writes nothing.
-- Gives how many pairs of items they hold, with repeats.
SELECT coalesce(sum(CAST(size AS DOUBLE PRECISION) * size), 0) AS pairs
FROM itemsets
WHERE {chosen}
