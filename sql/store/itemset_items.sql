-- The body of NAME_itemset_items. Reads a run's itemsets, and gives a row for each of their items.
SELECT itemset_id, unnest(items) AS item, run_id FROM ({itemsets}) AS itemsets;
