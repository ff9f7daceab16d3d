-- Reads:  matches.
-- Gives:  each itemset's count in each band where it has one.
SELECT itemset, band, CAST(sum(CAST(weight AS bigint) * bit_count(bits)) AS bigint) AS count
FROM {matches} AS matches
GROUP BY itemset, band
