-- Reads the moves of a diff. For each change: the rows shown, how many of those the newer run did
-- not count, and the sum of all measured moves in standard deviations.
SELECT change,
       count(*) FILTER (WHERE _shown),
       count(*) FILTER (WHERE _shown AND new_count IS NULL),
       coalesce(sum(_move / sqrt(_variance)) FILTER (WHERE change <> 'new'), 0)
FROM ({moves}) AS moves
GROUP BY change;
