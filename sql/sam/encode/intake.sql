-- Reads:  the copy of the source.
-- Gives:  the rows read, those without a key, and those without an item.
SELECT count(*),
       count(CASE WHEN NOT ({has_key}) THEN 1 END),
       count(CASE WHEN {has_key} AND item IS NULL THEN 1 END)
FROM {copy} AS source
WHERE listed  -- if lists
