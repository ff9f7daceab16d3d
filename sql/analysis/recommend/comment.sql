-- Reads the catalog. Gives the comment on a table.
SELECT comment
FROM duckdb_tables()
WHERE database_name = current_database()
    AND lower(schema_name) = lower($schema)
    AND lower(table_name) = lower($name)
