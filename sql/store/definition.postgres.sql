-- Reads the catalog: a view's SQL, an empty text for any other relation, or no row if the name
-- is free.
SELECT CASE WHEN relkind = 'v' THEN pg_get_viewdef(c.oid) ELSE '' END
FROM pg_class c
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = $schema::name AND relname = $relation::name;
