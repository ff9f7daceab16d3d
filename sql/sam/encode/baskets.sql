-- Reads:  numbered rows.
-- Writes: every basket, also one with no item, and the range of weights and customers on its rows.
SELECT group_id, basket,
       {group_keys},  -- if grouped
       {basket_keys},  -- if keeps_keys
       count(CASE WHEN {is_item} AND NOT repeated THEN 1 END) AS size,  -- if sized
       min(customer) AS customer, max(customer) AS last_customer,  -- if customers
       CASE WHEN count(weight) = count(*) THEN min(weight) END AS weight,  -- if weighted
       max(weight) AS highest_weight  -- if weighted
       1 AS weight  -- if not weighted
FROM {numbered} AS numbered
GROUP BY group_id, basket
       , {group_keys}  -- if grouped
       , {basket_keys}  -- if keeps_keys
