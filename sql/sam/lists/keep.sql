-- Reads:  a level's cells and extensions, and the branches that stay in lists.
-- Writes: the cells of those branches whose item is frequent under the prefix and not perfect.
SELECT cells.*
FROM {cells} AS cells
JOIN (
    SELECT prefix, item
    FROM {extensions} AS extensions
    JOIN {branches} AS branches USING (prefix)
    WHERE NOT extensions.perfect
) AS left_over USING (prefix, item)
