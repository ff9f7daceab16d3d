-- Reads:  the complete rows of a level, its prefixes and the groups' thresholds.
-- Writes: the prefixes that are frequent together with all items ahead of them, and that count.
--         No other itemset that starts with such a prefix can be maximal.
SELECT prefix, totals.count
FROM (
    SELECT prefix, CAST(sum(weight) AS {whole}) AS count FROM {rows} AS complete GROUP BY prefix
) AS totals
JOIN {prefixes} AS prefixes USING (prefix)
JOIN {thresholds} AS thresholds USING (group_id)
WHERE totals.count >= min_count
