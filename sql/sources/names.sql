-- Reads the catalog. Gives the names of one table's or view's columns.
SELECT column_name FROM information_schema.columns
WHERE table_catalog = $catalog AND table_schema = $schema AND table_name = $name
ORDER BY ordinal_position;
