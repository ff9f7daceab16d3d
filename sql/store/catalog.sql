-- Reads the catalog. For each of the names that is taken: a view's SQL or an empty text, and the
-- names of the columns.
SELECT name, coalesce(any_value(views.sql), ''), list(column_name)
FROM (VALUES {names}) AS asked (name)
JOIN duckdb_columns() AS columns ON lower(table_name) = lower(name)
LEFT JOIN duckdb_views() AS views ON view_oid = table_oid
WHERE NOT columns.internal
    AND columns.database_name = current_database()
    AND lower(columns.schema_name) = lower({schema})
GROUP BY name;
