-- Reads:  itemsets, one item a row, and the bitmaps.
-- Gives:  the count of each itemset that occurs.
-- Keeps:  only the blocks in which an itemset's rarest item occurs are looked at.
SELECT itemset, CAST(sum(weight * holders) AS bigint) AS count
FROM (
    SELECT itemset, weight,
           length(replace(CAST(CAST(bit_and(holders) AS bit(64)) AS text), '0', '')) AS holders  -- if postgres
           CAST(bit_count(bit_and(holders)) AS integer) AS holders  -- if not postgres
    FROM (
        SELECT itemset, size, wanted.item, weight, block
        FROM {wanted} AS wanted
        JOIN {bitmaps} AS anchors ON anchors.item = wanted.rarest
        -- Keeps the planners from joining the bitmaps with each other first.
        OFFSET 0
    ) AS blocks
    JOIN {bitmaps} AS bitmaps USING (item, weight, block)
    GROUP BY itemset, size, weight, block
    HAVING count(*) = size
) AS found
GROUP BY itemset
