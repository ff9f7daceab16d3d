-- Reads:  the databases of the roots, and the frequent items.
-- Writes: those databases, without the items that rank below all frequent ones.
SELECT prefix, basket, {from_lowest} AS rare, common, weight
     , factor, exact  -- if approximate
FROM {databases} AS databases
JOIN (SELECT group_id AS prefix, min(rank) AS lowest FROM {items} AS items GROUP BY group_id) AS groups
USING (prefix)
