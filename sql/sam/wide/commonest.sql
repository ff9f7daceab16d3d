-- Reads:  a level's extensions, and the branches that have too many items left for a mask.
-- Writes: those branches whose last items fill a mask and most of their cells, and the first such
--         item. The children that end in these items need no others, so they can go on as masks.
SELECT prefix, min(item) AS first_packed
FROM (
    SELECT prefix, item, extensions.cells, branches.cells AS all_cells,
           row_number() OVER (PARTITION BY prefix ORDER BY item DESC) AS from_last
    FROM {extensions} AS extensions
    JOIN {branches} AS branches USING (prefix)
    WHERE NOT extensions.perfect
) AS placed
WHERE from_last <= {mask_bits}
GROUP BY prefix
HAVING 3 * sum(cells) >= 2 * min(all_cells)
