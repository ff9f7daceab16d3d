-- Reads the itemsets of two runs, and the newer run's counts of those that it no longer found.
-- Gives each itemset that is new or gone, or whose support differs by more than rounding.
-- It groups where one might join, since NULL is a group too.
SELECT CASE
           WHEN old_count IS NULL THEN 'new'
           WHEN itemset_id IS NULL THEN 'gone'
           WHEN new_support > old_support THEN 'rising'
           ELSE 'falling'
       END AS change,
       itemset_id, {groups} items, CAST(array_length(items, 1) AS integer) AS size,
       old_count, new_count, old_support, new_support,
       new_support - old_support AS support_change,
       {old_id} AS old_run_id, {new_id} AS run_id
FROM (
    SELECT {groups} items, max(itemset_id) AS itemset_id,
           max(old_count) AS old_count, max(old_support) AS old_support,
           max(new_count) AS new_count, max(new_support) AS new_support
    FROM (
        SELECT {groups} items, NULL::bigint AS itemset_id,
               count AS old_count, support AS old_support,
               NULL::bigint AS new_count, NULL::float8 AS new_support
        FROM {old} WHERE run_id = {old_id}
        UNION ALL
        SELECT {groups} items, itemset_id, NULL, NULL, count, support
        FROM {new} WHERE run_id = {new_id} AND {old_id} IS NOT NULL
        UNION ALL
        SELECT {groups} items, NULL, NULL, NULL, count, support
        FROM {gone} WHERE run_id = {new_id}
    ) AS sides
    GROUP BY {groups} items
) AS pairs
WHERE (old_count IS NULL) <> (itemset_id IS NULL)
   OR abs(new_support - old_support) > 1e-13 * old_support;
