-- Reads a source. Gives one row if a basket key lies both in the NULL group and in another.
SELECT 1 FROM {relation} AS source
WHERE {group} IS NOT NULL
  AND ({keys}) IN (SELECT {keys} FROM {relation} AS source WHERE {group} IS NULL)
LIMIT 1;
