-- Reads:  the cells of a level's conditional databases: a row for each item of each basket.
-- Gives:  each item's count under each prefix, and how many rows hold it.
SELECT prefix, item, CAST(sum(weight) AS {whole}) AS count, CAST({row_count} AS bigint) AS cells
FROM {cells} AS cells
GROUP BY prefix, item
HAVING sum(weight) >= {lowest_count}
