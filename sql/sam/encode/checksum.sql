-- Reads the copy of the source. Gives the sums of the two halves of each row's MD5.
-- DuckDB's own hash is too weak on text, and its sum of wider numbers is a float.
SELECT sum(CAST(digest >> 64 AS UBIGINT)),
       sum(CAST(digest & CAST(18446744073709551615 AS UHUGEINT) AS UBIGINT))
FROM (SELECT md5_number(CAST(to_json(line) AS VARCHAR)) AS digest FROM {rows} AS line);
