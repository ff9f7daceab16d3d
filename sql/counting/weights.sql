-- Reads sqlmine_count_lines. Gives the number of baskets whose weight is NULL, negative or not the
-- same on all their rows, and the sum of all weights.
SELECT count(*) FILTER (WHERE missing),
       count(*) FILTER (WHERE lowest < 0),
       count(*) FILTER (WHERE lowest < highest),
       sum(highest)
FROM (
    SELECT bool_or(weight IS NULL) AS missing, min(weight) AS lowest, max(weight) AS highest
    FROM sqlmine_count_lines
    GROUP BY {groups} {keys}
) AS baskets;
