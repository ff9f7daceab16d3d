-- Reads the source. Gives its number of rows, and the sums of the two halves of each row's MD5.
-- DuckDB's own hash is too weak on text. JSON keeps NULL apart from 'NULL'.
SELECT count(*), sum(digest >> 64), sum(digest & 18446744073709551615)
FROM (SELECT md5_number(CAST(to_json(line) AS VARCHAR)) AS digest FROM ({source}) AS line);
