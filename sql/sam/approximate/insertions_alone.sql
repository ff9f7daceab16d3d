-- Reads:  the frequent items and the groups' thresholds.
-- Gives:  for each group and size, a number of items of which any so many are frequent even if no
--         basket holds one of them. They are the cheapest to insert, so the dearest run decides.
WITH RECURSIVE cheapest AS (
    SELECT group_id, penalty, row_number() OVER (PARTITION BY group_id ORDER BY penalty DESC) AS place
    FROM {items} AS items
    WHERE penalty > 0
), runs AS (
    SELECT group_id, place AS last_place, 0 AS size, CAST(1 AS double precision) AS factor
    FROM cheapest
    UNION ALL
    SELECT group_id, last_place, size + 1, {inserted}
    FROM runs
    JOIN cheapest USING (group_id)
    JOIN {thresholds} AS thresholds USING (group_id)
    WHERE place = last_place - size AND size < {longest} AND baskets * {inserted} >= min_weighted
)
SELECT group_id, size, max(last_place) FROM runs WHERE size >= {min_size} GROUP BY group_id, size
