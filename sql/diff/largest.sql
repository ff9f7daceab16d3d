-- Reads the moves of a diff. Gives up to so many of each of some changes, ranked by how far they
-- exceed chance. That is Bennett's bound, as for associations.
WITH scaled AS (
    SELECT *, _variance * {variance_share} AS _v
    FROM ({moves}) AS moves
    WHERE _shown AND change IN ({changes})
),
bounds AS (
    SELECT *, coalesce((_v + _move) * ln(1 + _move / _v) - _move, 0) AS _bound FROM scaled
),
-- Where a row can be new without having moved, it ranks no higher than what chance reaches among
-- so many rows.
weighed AS (
    SELECT {columns},
           _bound AS _evidence  -- if listed_all
           CASE change WHEN 'new' THEN least(_bound, ln({old_rows})) ELSE _bound END AS _evidence  -- if not listed_all
    FROM bounds
)
SELECT {columns}
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY change ORDER BY _evidence DESC, coalesce(old_count, new_count) DESC, {keys}
    ) AS _place
    FROM weighed
) AS ranked
WHERE _place <= {limit}
ORDER BY _evidence DESC, _place, change;
