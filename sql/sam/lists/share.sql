-- Reads:  a list level's branches.
-- Gives:  those that grow, and how. One that `fits` goes on as masks; if it has rare items left, these
--         must be `repacked`. Any other is split, but may still go on as masks in its common items,
--         since an itemset that starts with one of those needs no rare item. Both are `packed`.
SELECT *, fits AND rare_left > 0 AS repacked,
       fits
       OR items_left > rare_left  -- if partly
       AS packed
FROM (SELECT *, items_left <= {bits} AS fits FROM {branches} AS branches WHERE grows) AS growing
