-- Reads the catalog. For each of the names that is taken: a view's SQL or an empty text, and the
-- names and types of the columns. Naming the database by a constant spares DuckDB from setting up
-- its own views, which would take several times as long.
SELECT name, coalesce(any_value(views.sql), ''),
       list(column_name ORDER BY column_index), list(data_type ORDER BY column_index)
FROM (VALUES {names}) AS asked (name)
JOIN (SELECT * FROM duckdb_columns() WHERE database_name = {database}) AS columns
    ON lower(table_name) = lower(name)
LEFT JOIN (SELECT * FROM duckdb_views() WHERE database_name = {database}) AS views
    ON view_oid = table_oid
WHERE NOT columns.internal AND lower(columns.schema_name) = lower({schema})
GROUP BY name;
