-- The split in the list form.
-- Reads:  the cells of a level, and some of its children.
-- Writes: the children's databases: the rows that hold a child's last item, from that item on. Closed
--         and maximal itemsets need the passed items too, and a required item passes none.
SELECT children.prefix, basket,
       rare,  -- if condensed or required
       rare[array_position(rare, lead) + 1:] AS rare,  -- if not condensed and not required
       common, weight
     , factor, exact  -- if approximate
FROM {cells} AS cells
JOIN {children} AS children ON parent = cells.prefix AND lead = item
-- A row with nothing after that item has been counted already.
WHERE common <> 0 OR rare[array_length(rare, 1)] > lead  -- if plain and not required
UNION ALL {insertions}  -- if approximate
ORDER BY prefix  -- if indexed
