-- Reads:  the frequent items, and the required ones, which the roots hold already.
-- Gives:  the items that can extend each root, with their counts in the whole group.
SELECT group_id AS prefix, rank AS item, CAST(count AS {whole}) AS count, cells
     , penalty  -- if approximate
FROM {items} AS items
WHERE item NOT IN (SELECT item FROM {required} AS required)
