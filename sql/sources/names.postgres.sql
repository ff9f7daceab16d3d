-- Reads the catalog. Gives the names of one table's or view's columns, whatever their grants are.
SELECT attname
FROM pg_attribute
JOIN pg_class ON pg_class.oid = attrelid
JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = $schema AND relname = $name AND attnum > 0 AND NOT attisdropped
ORDER BY attnum;
