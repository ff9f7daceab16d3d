-- Reads the moves of a diff. Gives up to so many of each of some changes, with the most evidence
-- first.
SELECT {columns}
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY change ORDER BY _evidence DESC, coalesce(old_count, new_count) DESC, {keys}
    ) AS _place
    FROM ({moves}) AS moves
    WHERE change IN ({changes})
) AS ranked
WHERE _place <= {limit}
ORDER BY _evidence DESC, _place, change;
