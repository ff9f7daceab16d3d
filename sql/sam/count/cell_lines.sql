-- Reads:  the cells of the whole database, and the code of each rank.
-- Gives:  them as lines whose members are the catalog's codes.
SELECT member, prefix AS group_id, basket, weight
FROM {cells} AS cells
JOIN {codes} AS codes USING (item)
