-- Reads: a result's items. Writes nothing.
SELECT DISTINCT item FROM items
