-- Reads sqlmine_count_lines. Gives whether a weight is NULL, the lowest weight, the two ends of the
-- weights of one basket whose rows disagree (or NULL), and the sum over all baskets.
SELECT bool_or(missing),
       min(lowest),
       min(ARRAY[lowest, highest]) FILTER (WHERE lowest < highest),
       sum(highest)
FROM (
    SELECT bool_or(weight IS NULL) AS missing, min(weight) AS lowest, max(weight) AS highest
    FROM sqlmine_count_lines
    GROUP BY {groups} {keys}
) AS baskets;
