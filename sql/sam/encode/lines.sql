-- Reads:  numbered rows and the ranks.
-- Gives:  the rows with a rank in place of their item, or NULL if that is NULL or excluded.
SELECT group_id, basket, rank
     , {group_keys}  -- if grouped
     , {basket_keys}  -- if keeps_keys
     , weight  -- if weighted
     , customer  -- if customers
FROM {numbered} AS numbered
LEFT JOIN {ranks} AS ranks USING (group_id, item)
