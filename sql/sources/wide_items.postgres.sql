-- Reads one item or NULL for each column of a wide row. Gives the list of the items.
array_remove(ARRAY[{items}], NULL);
