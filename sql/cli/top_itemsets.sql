-- Reads: a result's itemsets. Writes nothing.
-- Gives the few that the summary shows, in an order that does not depend on the miner.
SELECT {groups} items, {counts}, support
FROM itemsets
WHERE size >= {size}
ORDER BY {rank} DESC, size, {groups} items
LIMIT {top}
