-- Reads:  the cells of all baskets, the ranks and the groups' thresholds.
-- Writes: each group's frequent items.
SELECT *
FROM (
    SELECT ranks.*, count, cells, min_count
         , min_weighted, count + (baskets - count) * penalty AS weighted  -- if approximate
    FROM (
        SELECT prefix AS group_id, item AS rank, CAST(sum(copies) AS bigint) AS cells,
               CAST(sum(exact) AS bigint) AS count  -- if approximate
               CAST(sum(weight) AS bigint) AS count  -- if not approximate
        FROM {cells} AS cells
        GROUP BY prefix, item
    ) AS counted
    JOIN {ranks} AS ranks USING (group_id, rank)
    JOIN {thresholds} AS thresholds USING (group_id)
) AS items
WHERE count >= min_count
  AND weighted >= min_weighted  -- if approximate
