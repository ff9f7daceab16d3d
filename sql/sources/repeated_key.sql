-- Reads the first rows of a source. Gives one row if a basket key occurs twice among them.
SELECT 1 FROM (SELECT {keys} FROM {relation} AS source LIMIT 100000) AS first_rows
GROUP BY {keys} HAVING count(*) > 1
LIMIT 1;
