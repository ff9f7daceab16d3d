-- Reads:  the packed branches, and the level's extensions.
-- Writes: their extensions as bits. Common items keep their places, unless the branch is repacked:
--         there the passed items come first, and then the others from the rarest under this prefix.
SELECT *, CAST(1 AS bigint) << place AS item
FROM (
    SELECT prefix, id AS base, item AS rank, extensions.count, extensions.cells, passed,
           extensions.perfect,
           extensions.weighted, penalty,  -- if approximate
           CASE WHEN NOT repacked THEN item ELSE CAST(row_number() OVER (
               PARTITION BY prefix
               ORDER BY NOT passed,
                        penalty > 0,  -- if approximate
                        extensions.count, item
           ) - 1 AS integer) END AS place
    FROM {extensions} AS extensions
    JOIN {branches} AS branches USING (prefix)
    WHERE NOT extensions.perfect AND (fits OR item >= 0)
) AS placed
