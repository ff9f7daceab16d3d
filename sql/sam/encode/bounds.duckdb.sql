-- Reads:  a sample of the numbered rows.
-- Gives:  basket numbers that cut them into about equal parts. DuckDB cannot spill the lists that it
--         is building, so it forms the baskets of one part at a time.
SELECT DISTINCT min(basket) AS bound
FROM (
    SELECT basket, ntile({parts}) OVER (ORDER BY basket) AS part
    FROM (SELECT basket FROM {numbered} AS numbered USING SAMPLE {sampled} ROWS) AS sampled
) AS tiled
WHERE part > 1
GROUP BY part
ORDER BY bound
