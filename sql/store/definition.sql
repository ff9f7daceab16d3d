-- Reads the catalog: a view's SQL, an empty text for a table, or no row if the name is free.
SELECT sql
FROM (
    SELECT database_name, schema_name, view_name AS name, sql FROM duckdb_views() WHERE NOT internal
    UNION ALL
    SELECT database_name, schema_name, table_name, '' FROM duckdb_tables()
)
WHERE database_name = current_database()
    AND lower(schema_name) = lower($schema)
    AND lower(name) = lower($relation);
