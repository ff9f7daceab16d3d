-- Reads:  the databases of the branches that are split and, with penalties, their children.
-- Gives:  about how many rows the children's databases will have, and how many cells. A row itself
--         costs as much as four cells.
SELECT sum(leads),
       coalesce(sum((rare + 4) * insertable), 0) +  -- if approximate
       sum(leads * (rare + 4))  -- if condensed
       sum(leads * (rare + 8)) / 2  -- if not condensed
FROM (
    SELECT prefix, CAST(coalesce(array_length(rare, 1), 0) AS bigint) AS rare,
           bit_count(CAST(common AS bit(64))) +  -- if condensed
           coalesce(array_length(databases.rare, 1), 0) AS leads
    FROM {databases} AS databases
) AS sizes
LEFT JOIN (  -- if approximate
    SELECT parent AS prefix, count(*) AS insertable  -- if approximate
    FROM {children} AS children WHERE penalty > 0 GROUP BY parent  -- if approximate
) AS insertions USING (prefix)  -- if approximate
