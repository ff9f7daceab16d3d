-- Reads:  placed lines.
-- Writes: for each member and each block in which it occurs, the baskets that hold it.
SELECT member, weight, band, block, bit_or(bit) AS bits
FROM {placed} AS placed
GROUP BY member, weight, band, block
