-- Reads a relation. Gives, as text, one value that is not NULL and yet cannot be converted.
SELECT CAST({value} AS text) FROM {relation} AS source
WHERE {value} IS NOT NULL AND ({converted}) IS NULL
LIMIT 1;
