-- Reads:  baskets.
-- Gives:  each group's N and keys, in the order of the groups' numbers.
SELECT CAST(sum(weight) AS bigint) AS baskets
     , {group_keys}  -- if grouped
FROM {baskets} AS baskets
GROUP BY group_id
       , {group_keys}  -- if grouped
ORDER BY group_id
