-- Reads the source. Gives its number of rows, and the sums of two 64-bit hashes of each row.
-- OFFSET keeps the row from being turned into text twice.
SELECT count(*), sum(hashtextextended(spelt, 1)), sum(hashtextextended(spelt, 2))
FROM (SELECT CAST(line AS text) COLLATE "C" AS spelt FROM ({source}) AS line OFFSET 0) AS lines;
