-- As ../count.sql, but one prefix at a time. A hash table of all pairs of items would be four times
-- as slow, and spill.
SELECT prefix, counts.*
FROM {prefixes} AS prefixes, LATERAL (
    SELECT item, CAST(sum(weight) AS {whole}) AS count, CAST({row_count} AS bigint) AS cells
    FROM {cells} AS cells
    WHERE cells.prefix = prefixes.prefix
    GROUP BY item
    HAVING sum(weight) >= {lowest_count}
) AS counts
