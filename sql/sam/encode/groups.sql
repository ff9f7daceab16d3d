-- Reads:  baskets.
-- Gives:  each group's keys and N, in the order of the groups' numbers, and what N leaves out.
SELECT CAST(sum(weight) AS bigint) AS baskets  -- if not size_limit
SELECT CAST(sum(CASE WHEN size <= {size_limit} THEN weight ELSE 0 END) AS bigint) AS baskets  -- if size_limit
     , CAST(sum(CASE WHEN size > {size_limit} THEN weight ELSE 0 END) AS bigint) AS large  -- if size_limit
     , {group_keys}  -- if grouped
FROM {baskets} AS baskets
GROUP BY group_id
       , {group_keys}  -- if grouped
ORDER BY group_id
