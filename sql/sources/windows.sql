-- Reads events. Gives each once for every window that holds it, keyed by the window's start.
-- Windows start at the multiples of the step, and hold their start but not their end.
-- An event with no time stays as one row with a NULL key, to be counted among the rows left out.
SELECT {keys} latest_start - back.steps * {stride} AS {window_key}, item
FROM (
    SELECT *, moment - (moment % {stride} + {stride}) % {stride} AS latest_start
    FROM (SELECT {keys} {microseconds} AS moment, item FROM {relation} AS source) AS timed
) AS events
CROSS JOIN generate_series(CAST(0 AS bigint), {windows} - 1) AS back (steps)
WHERE coalesce(moment < latest_start - back.steps * {stride} + {window}, back.steps = 0);
