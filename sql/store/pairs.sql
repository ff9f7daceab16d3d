-- The body of NAME_pairs. Reads a run's itemsets and items, and gives each pair both ways round.
SELECT {groups} one.item, other.item AS other_item, pair.count, pair.support,
       pair.count::float8 / one.count AS confidence,
       pair.count * round(pair.count / pair.support) / (one.count::float8 * other.count) AS lift,
       pair.run_id
FROM (
    SELECT *, items[1] AS item, items[2] AS other_item FROM ({itemsets}) AS itemsets WHERE size = 2
    UNION ALL
    SELECT *, items[2], items[1] FROM ({itemsets}) AS itemsets WHERE size = 2
) AS pair
JOIN ({items}) AS one ON one.item = pair.item {group_of_one}
JOIN ({items}) AS other ON other.item = pair.other_item {group_of_other};
