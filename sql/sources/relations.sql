-- Reads the catalog. Gives each table and view, and whether its name alone finds it.
-- A source is looked up here first, since DuckDB would take an unknown name for a file to sniff.
SELECT table_catalog, table_schema, table_name,
       table_catalog = current_database() AND table_schema = current_schema()
FROM information_schema.tables;
