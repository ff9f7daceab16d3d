-- Reads:  the copy of the source.
-- Writes: one row for each basket and item, with how often the source has it.
-- Keeps:  NULL keys and items, for `intake` to count. A NULL weight stays NULL in `weight`.
SELECT {keys}, item,
       CASE WHEN count(weight) = count(*) THEN min(weight) END AS weight,  -- if weighted
       max(weight) AS highest_weight,  -- if weighted
       CAST(sum(listed) AS bigint) AS copies  -- if lists
       count(*) AS copies  -- if not lists
FROM {copy} AS source
GROUP BY {keys}, item
