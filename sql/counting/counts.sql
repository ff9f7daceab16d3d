-- Reads sqlmine_count_matches. Gives a row for each group and itemset, with 0 where none matched.
WITH weighed AS (
    SELECT itemset_id, group_id, weight, matched.bits
    FROM sqlmine_count_matches AS matched
    JOIN sqlmine_count_words USING (word)
), found AS (
    SELECT itemset_id, group_id,
           CAST(sum(CAST(weight AS BIGINT) * bit_count({bits})) AS BIGINT) AS total
    FROM weighed
    GROUP BY itemset_id, group_id
)
SELECT itemset.itemset_id, {groups} CAST(size AS INTEGER) AS size, coalesce(total, 0) AS count,
       CAST(coalesce(total, 0) AS DOUBLE PRECISION) / nullif(baskets, 0) AS support
FROM sqlmine_count_itemsets AS itemset
CROSS JOIN sqlmine_count_groups AS among
LEFT JOIN found ON found.itemset_id = itemset.itemset_id AND found.group_id = among.group_id
ORDER BY itemset.itemset_id, among.group_id;
