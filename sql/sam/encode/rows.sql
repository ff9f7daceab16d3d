-- Reads:  the copy of the source.
-- Writes: its rows that have a key, marked as `repeated` where their basket has the item already.
-- Keeps:  a basket's rows lie together, so that later joins and aggregates on the basket stay in the
--         processor's cache.
SELECT *, (item = lag(item) OVER (PARTITION BY {keys} ORDER BY item)) IS TRUE AS repeated
FROM {copy} AS source
WHERE {has_key}
