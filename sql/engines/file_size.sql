-- Reads the catalog: the DuckDB file, and the bytes that its blocks reach, with one block more for
-- the headers in front of them.
SELECT path, (total_blocks + 1) * block_size
FROM duckdb_databases() JOIN pragma_database_size() USING (database_name)
WHERE database_name = current_database();
