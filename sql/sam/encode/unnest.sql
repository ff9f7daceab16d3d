-- Reads:  a source whose items are lists.
-- Gives:  one row for each element. An empty list gives one NULL, which `listed` tells from a real
--         one, so that its basket still counts.
SELECT {keys},
       weight,  -- if weighted
       customer,  -- if customers
       (array_length(item, 1) > 0) IS TRUE AS listed,
       unnest(CASE WHEN array_length(item, 1) > 0 THEN item ELSE array_append(item, NULL) END) AS item
FROM (
    SELECT *
         , row_number() OVER () AS basket_0  -- if not keyed
    FROM {source} AS source
) AS lists
