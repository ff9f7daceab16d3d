-- Reads one relation of a result that Spark wrote as Parquet. Folder names add no columns.
SELECT * FROM read_parquet({files}, hive_partitioning = false);
