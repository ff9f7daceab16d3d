-- Reads: source, with a row for each part of a table and the ranges of its columns.
-- Gives the parts that may hold a row that --where keeps. In doubt, a part is given.
SELECT part
FROM source
WHERE coalesce({test}, TRUE)
