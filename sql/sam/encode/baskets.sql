-- Reads:  numbered rows.
-- Writes: every basket, also one with no item, and the range of the weights on its rows.
SELECT group_id, basket,
       {group_keys},  -- if grouped
       CASE WHEN count(weight) = count(*) THEN min(weight) END AS weight,  -- if weighted
       max(weight) AS highest_weight  -- if weighted
       1 AS weight  -- if not weighted
FROM {numbered} AS numbered
GROUP BY group_id, basket
       , {group_keys}  -- if grouped
