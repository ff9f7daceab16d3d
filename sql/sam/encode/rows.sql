-- Reads:  the copy of the source.
-- Writes: its rows, each marked as `repeated` if an earlier one of its basket has the same item.
-- Keeps:  NULL keys and items, for `intake` to count. A basket's rows lie together, so that later
--         joins and aggregates on the basket stay in the processor's cache.
SELECT *, (item = lag(item) OVER (PARTITION BY {keys} ORDER BY item)) IS TRUE AS repeated
FROM {copy} AS source
