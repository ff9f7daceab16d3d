-- Reads:  the copy of the source, and its rows that have a key.
-- Gives:  the rows read, those without a key, those without an item, and the repeats.
SELECT count(*),
       count(CASE WHEN NOT ({has_key}) THEN 1 END),
       count(CASE WHEN {has_key} AND item IS NULL THEN 1 END),
       (SELECT count(*) FROM {rows} AS keyed WHERE repeated AND {is_item})
FROM {copy} AS source
WHERE listed  -- if lists
