-- Reads:  numbered rows and the frequent items.
-- Writes: a cell for each frequent item of each basket. Every batch of the first round scans them,
--         so columns that are the same in all rows are left to `whole_database`.
SELECT CAST(basket AS {basket_type}) AS basket, rank AS item
     , group_id  -- if grouped
     , weight  -- if weighted
FROM {numbered} AS numbered
JOIN {items} AS items USING (group_id, item)
WHERE weight > 0 AND NOT repeated
