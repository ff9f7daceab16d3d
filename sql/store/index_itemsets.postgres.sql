-- Indexes a table of itemsets: for `items @> ...`, and for joins to NAME_itemset_items.
CREATE INDEX IF NOT EXISTS {name}_by_item ON {table} USING gin (items);
CREATE INDEX IF NOT EXISTS {name}_by_id ON {table} (itemset_id);
