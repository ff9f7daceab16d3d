-- Reads no rows. Gives the SQL type of one column.
SELECT CAST(pg_typeof((SELECT {value} FROM {relation} AS source LIMIT 0)) AS text);
