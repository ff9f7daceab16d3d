-- Reads:  the cells of the branches that are split.
-- Deletes: the children whose last item is in the very same baskets as an earlier item. They would
--         be found not closed, but only after a long basket was copied for each of its items.
-- Keeps:  sums of basket numbers only propose them; the join proves them.
DELETE FROM {children} AS children
USING (
    SELECT proposed.prefix, proposed.item
    FROM (
        SELECT prefix, item, cells, min(item) OVER (PARTITION BY prefix, cells, total) AS earliest
        FROM (
            SELECT prefix, item, count(*) AS cells, sum(basket) AS total
            FROM {cells} AS cells
            GROUP BY prefix, item
        ) AS sums
    ) AS proposed
    JOIN {cells} AS own USING (prefix, item)
    JOIN {cells} AS other
      ON other.prefix = own.prefix AND other.basket = own.basket AND other.item = earliest
    WHERE earliest < proposed.item
    GROUP BY proposed.prefix, proposed.item, proposed.cells
    HAVING count(*) = proposed.cells
) AS equal
WHERE children.parent = equal.prefix AND children.lead = equal.item
