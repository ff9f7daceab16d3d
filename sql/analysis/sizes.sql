-- Reads: a result's itemsets. Writes nothing.
-- Gives how many there are of each size.
SELECT size, count(*) AS itemsets
FROM itemsets
WHERE {chosen}
GROUP BY size
ORDER BY size
