-- Reads one item or NULL for each column of a wide row. Gives the list of the items.
list_filter([{items}], lambda item: item IS NOT NULL);
