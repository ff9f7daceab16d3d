-- Reads:  lines.
-- Writes: every basket, also one with no item: its `rare` items as a sorted list and its `common`
--         ones as a mask, and the range of weights and customers on its lines.
SELECT *, coalesce(array_length(rare, 1), 0) + bit_count(CAST(common AS bit(64))) AS size
FROM (
    -- DuckDB, which works in parts, is much faster with sorted lines and without DISTINCT.
    SELECT * REPLACE (list_filter(rare, lambda item, i: item IS DISTINCT FROM rare[i + 1]) AS rare) FROM (  -- if in_parts
    SELECT group_id, basket, count(rank) AS with_repeats,
           list_sort(list(rank) FILTER (WHERE rank < 0)) AS rare,  -- if in_parts
           array_agg(DISTINCT rank ORDER BY rank) FILTER (WHERE rank < 0) AS rare,  -- if not in_parts
           bit_or(CASE WHEN rank >= 0 THEN CAST(1 AS bigint) << rank ELSE 0 END) AS common,
           {group_keys},  -- if grouped
           {basket_keys},  -- if keeps_keys
           min(customer) AS customer, max(customer) AS last_customer,  -- if customers
           CASE WHEN count(weight) = count(*) THEN min(weight) END AS weight,  -- if weighted
           max(weight) AS highest_weight  -- if weighted
           1 AS weight  -- if not weighted
    FROM {lines} AS lines  -- if not in_parts
    FROM (SELECT * FROM {lines} AS lines ORDER BY basket) AS lines  -- if in_parts
    GROUP BY group_id, basket
           , {group_keys}  -- if grouped
           , {basket_keys}  -- if keeps_keys
    ) AS with_repeats  -- if in_parts
) AS baskets
