-- Reads the catalog. For each of the names that is taken: a view's SQL or an empty text, and the
-- names of the columns. Their types are left out, since the catalog spells them in its own way.
SELECT name,
       CASE WHEN relkind = 'v' THEN pg_get_viewdef(c.oid) ELSE '' END,
       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0),
       ARRAY[]::text[]
FROM (VALUES {names}) AS asked (name)
JOIN pg_class c ON relname = name::name
JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname = {schema}::name;
