-- Reads:  the cells of the roots' databases, and the code of each group's ranks.
-- Gives:  them as lines whose members are the catalog's codes.
SELECT member, prefix AS group_id, basket, weight
FROM {cells} AS cells
JOIN {codes} AS codes USING (prefix, item)
