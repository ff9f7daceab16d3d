-- Reads:  the rows that have a key.
-- Gives:  them with whole numbers for their group, basket and customer.
-- Keeps:  a group and a basket number together tell a basket. A NULL group key is a group.
SELECT
       CAST(dense_rank() OVER (ORDER BY {group_order}) - 1 AS integer) AS group_id, {group_keys},  -- if grouped
       0 AS group_id,  -- if not grouped
       dense_rank() OVER (ORDER BY {keys}) AS basket,  -- if renumbered
       basket_0 AS basket,  -- if not renumbered
       weight,  -- if weighted
       1 AS weight,  -- if not weighted
       {basket_keys},  -- if keeps_keys
       CASE WHEN customer IS NOT NULL THEN dense_rank() OVER (ORDER BY customer) END AS customer,  -- if customers
       value,  -- if valued
       item
FROM {rows} AS source
