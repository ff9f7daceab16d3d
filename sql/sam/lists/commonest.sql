-- Reads:  a level's extensions, and the branches that have too many items left for a mask.
-- Writes: the first of the items that one mask can hold, counted from the last, where those make
--         up most cells or many. Children that end in them need no others, and go on as masks.
SELECT prefix, min(item) AS first_packed
FROM (
    SELECT prefix, item, extensions.cells, branches.cells AS all_cells,
           row_number() OVER (PARTITION BY prefix ORDER BY item DESC) AS from_last
    FROM {extensions} AS extensions
    JOIN {branches} AS branches USING (prefix)
    WHERE NOT extensions.perfect
) AS placed
WHERE from_last <= {bits}
GROUP BY prefix
HAVING 3 * sum(cells) >= 2 * min(all_cells) OR sum(cells) >= {many_cells}
