-- Reads:  lines and, to count by band, the baskets and the band of each size.
-- Gives:  the lines with their basket's place in a bitmap: a block and a bit.
-- Keeps:  a block has up to 63 baskets, all of one weight and band.
SELECT *, place - place % 63 AS block, CAST(1 AS bigint) << CAST(place % 63 AS integer) AS bit
FROM (
    SELECT *, dense_rank() OVER (PARTITION BY weight, band ORDER BY group_id, basket) AS place
    FROM (
        SELECT lines.*, 0 AS band FROM {lines} AS lines  -- if not by_band
        SELECT lines.*, band FROM {lines} AS lines  -- if by_band
        JOIN {baskets} AS baskets USING (group_id, basket) JOIN {bands} AS bands USING (size)  -- if by_band
    ) AS banded
) AS numbered
