-- Reads:  numbered rows, the groups' thresholds and, with insertions, the penalties.
-- Writes: each group's frequent items. The search knows an item by its `rank`.
-- Keeps:  ranks ascend by group and then from the rarest item. Items that may be inserted come
--         last, since every basket follows them into their conditional databases.
SELECT group_id, item, count,
       penalty, weighted,  -- if approximate
       CAST(row_number() OVER (
           ORDER BY group_id,
                    penalty > 0, weighted,  -- if approximate
                    count, item
       ) - 1 AS integer) AS rank
FROM (
    SELECT counted.*, min_count
         , min_weighted, coalesce(listed.penalty, {penalty}) AS penalty  -- if approximate
         , count + (baskets - count) * coalesce(listed.penalty, {penalty}) AS weighted  -- if approximate
    FROM (
        SELECT group_id, item, CAST(sum(weight) AS bigint) AS count
        FROM {numbered} AS numbered
        WHERE NOT repeated
        GROUP BY group_id, item
    ) AS counted
    JOIN {thresholds} AS thresholds USING (group_id)
    LEFT JOIN {penalties} AS listed USING (item)  -- if approximate
) AS items
WHERE {is_item} AND count > 0 AND count >= min_count
  AND weighted >= min_weighted  -- if approximate
