-- Reads:  itemsets, one member a row, and the bitmaps.
-- Gives:  for each itemset and block, the baskets that hold all of it.
-- Keeps:  only the blocks in which an itemset's rarest member occurs are looked at.
SELECT itemset, rarest, weight, band, block, bit_and(bits) AS bits
FROM (
    SELECT itemset, size, rarest, wanted.member, weight, band, block
    FROM {wanted} AS wanted
    JOIN {bitmaps} AS anchors ON anchors.member = wanted.rarest
    -- Keeps the planners from joining the bitmaps with each other first.
    OFFSET 0
) AS blocks
JOIN {bitmaps} AS bitmaps USING (member, weight, band, block)
GROUP BY itemset, size, rarest, weight, band, block
HAVING count(*) = size
