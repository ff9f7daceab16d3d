-- Reads:  a level's prefixes, and a query that groups indexed tables by prefix.
-- Gives:  that query's rows, worked out for one prefix at a time. One hash table for all of them would
--         be several times as slow, and spill.
SELECT own.*
FROM {prefixes} AS prefixes,
LATERAL (SELECT * FROM {grouped_rows} AS grouped WHERE grouped.prefix = prefixes.prefix OFFSET 0) AS own
OFFSET 0
