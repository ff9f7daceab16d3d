-- Reads:  the branches with items to pack into a mask, and the level's extensions.
-- Writes: their extensions as bits: the passed items first, then from the rarest under this prefix.
SELECT *, CAST(1 AS bigint) << place AS item
FROM (
    SELECT prefix, id AS base, item AS rank, extensions.count, extensions.cells, passed,
           extensions.perfect,
           extensions.weighted, penalty,  -- if approximate
           CAST(row_number() OVER (
               PARTITION BY prefix
               ORDER BY NOT passed,
                        penalty > 0,  -- if approximate
                        extensions.count, item
           ) - 1 AS integer) AS place
    FROM {extensions} AS extensions
    JOIN {branches} AS branches USING (prefix)
    WHERE NOT extensions.perfect AND item >= first_packed
) AS placed
