-- Reads coded lines without weights, whose codes fit in a mask.
-- Gives the lines of far fewer baskets: those that hold the same wanted items are one, whose key is
-- the mask `held` and whose weight is their number.
SELECT {groups} held, weight, code
FROM (
    SELECT {groups} held, count(*) AS weight
    FROM (
        SELECT {groups} coalesce(bit_or(CAST(1 AS BIGINT) << code), 0) AS held
        FROM ({coded}) AS coded
        GROUP BY {groups} {source_keys}
    ) AS baskets
    GROUP BY {groups} held
) AS merged
LEFT JOIN sqlmine_count_items ON ((held >> code) & 1) = 1
