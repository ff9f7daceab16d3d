-- Reads the copy of the source. Gives the sums of two 64-bit hashes of each row.
-- OFFSET keeps the row from being turned into text twice.
SELECT sum(hashtextextended(spelt, 1)), sum(hashtextextended(spelt, 2))
FROM (SELECT CAST(line AS text) COLLATE "C" AS spelt FROM {rows} AS line OFFSET 0) AS lines;
