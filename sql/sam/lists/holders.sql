-- The first half of the split in the list form.
-- Reads:  a level's cells, some of its children and, with penalties, its own holders.
-- Writes: the baskets that hold each child's last item, or that can have it inserted.
SELECT children.prefix, parent, lead, basket, weight
     , factor, exact  -- if approximate
FROM {cells} AS cells
JOIN {children} AS children ON parent = cells.prefix AND lead = item
UNION ALL {insertions}  -- if approximate
