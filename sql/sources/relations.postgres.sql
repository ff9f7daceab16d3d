-- Reads the catalog. Gives each table and view, and whether its name alone finds it.
-- information_schema would leave out materialized views, and tables that lack a grant.
SELECT current_database(), nspname, relname, pg_table_is_visible(pg_class.oid)
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
  AND nspname NOT IN ('pg_catalog', 'information_schema');
