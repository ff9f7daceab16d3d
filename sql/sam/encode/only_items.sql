-- Reads:  the source, and the only items that will be asked for.
-- Gives:  its rows, with one NULL item in place of all the others of a basket.
SELECT DISTINCT {keys},
       weight,  -- if weighted
       listed,  -- if lists
       CASE WHEN item IN (SELECT item FROM {wanted} AS wanted) THEN item END AS item
FROM {source} AS source
