-- Reads:  the baskets that hold every required item, and those items.
-- Writes: the first prefix of each group in which they are frequent: the required items.
SELECT prefix, prefix AS parent, group_id, -2147483647 AS lead, count, {size} AS reach,
       weighted,  -- if approximate
       coalesce(required.items, CAST(ARRAY[] AS integer[])) AS chosen,
       CAST(ARRAY[] AS integer[]) AS perfect
FROM (
    SELECT prefix,
           sum(weight * factor) AS weighted, CAST(sum(exact) AS {whole}) AS count  -- if approximate
           CAST(sum(weight) AS {whole}) AS count  -- if not approximate
    FROM {databases} AS databases
    GROUP BY prefix
) AS totals
JOIN {thresholds} AS thresholds ON group_id = prefix
LEFT JOIN (
    SELECT group_id, array_agg(rank) AS items FROM {required} AS required GROUP BY group_id
) AS required USING (group_id)
WHERE count >= min_count
  AND weighted >= min_weighted  -- if approximate
