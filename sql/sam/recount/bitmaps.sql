-- Reads:  the cells of the whole database.
-- Writes: for each item and each block of up to 63 baskets of one weight, those that hold the item.
SELECT item, weight, place - place % 63 AS block,
       bit_or(CAST(1 AS bigint) << CAST(place % 63 AS integer)) AS holders
FROM (
    SELECT item, weight, dense_rank() OVER (PARTITION BY prefix, weight ORDER BY basket) AS place
    FROM {cells} AS cells
) AS placed
GROUP BY item, weight, block
