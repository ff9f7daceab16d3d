-- Reads:  rows.
-- Gives:  the rows read, those without a key, those without an item, and the repeats.
SELECT coalesce(sum(copies), 0),
       coalesce(sum(CASE WHEN NOT ({has_key}) THEN copies END), 0),
       coalesce(sum(CASE WHEN {has_key} AND item IS NULL THEN copies END), 0),
       coalesce(sum(CASE WHEN {has_key} AND {is_item} THEN copies - 1 END), 0)
FROM {rows} AS source
WHERE copies > 0
