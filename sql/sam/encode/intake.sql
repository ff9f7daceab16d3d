-- Reads:  rows.
-- Gives:  the rows read, those without a key, those without an item, and the repeats.
SELECT count(*),
       count(CASE WHEN NOT ({has_key}) THEN 1 END),
       count(CASE WHEN {has_key} AND item IS NULL THEN 1 END),
       count(CASE WHEN repeated AND {has_key} AND {is_item} THEN 1 END)
FROM {rows} AS source
WHERE listed  -- if lists
