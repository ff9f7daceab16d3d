-- Reads the catalog: the other views that mention a relation. DuckDB does not track what a view
-- depends on, so its text is searched, as DuckDB prints it.
SELECT 'the view ' || view_name
FROM duckdb_views()
WHERE NOT internal
    AND database_name = current_database()
    AND lower(view_name) <> lower($relation)
    AND regexp_matches(sql, $pattern)
    AND (lower(schema_name) = lower($schema) OR contains(lower(sql), lower($schema)) OR $schema = 'main')
ORDER BY 1;
