-- Reads:  the kept cells, their branches and, with penalties, the children.
-- Gives:  how many cells there are, and about how many the children's databases will have.
SELECT coalesce(sum(cells), 0),
       coalesce(sum(cells * insertable), 0) +  -- if approximate
       coalesce(sum(cells * (cells - 1) - packed * (packed - 1)), 0)
       / 2  -- if not condensed
FROM (
    SELECT prefix, count(*) AS cells, count(CASE WHEN item >= first_packed THEN 1 END) AS packed
    FROM {cells} AS cells
    JOIN {branches} AS branches USING (prefix)
    GROUP BY prefix, basket
) AS baskets
LEFT JOIN (  -- if approximate
    SELECT parent AS prefix, count(*) AS insertable  -- if approximate
    FROM {children} AS children WHERE penalty > 0 GROUP BY parent  -- if approximate
) AS insertions USING (prefix)  -- if approximate
