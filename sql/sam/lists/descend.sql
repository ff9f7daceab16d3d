-- The second half of the split in the list form.
-- Reads:  a level's cells, and the holders of some of its children.
-- Writes: the children's cells: what follows the last item in each holder. Closed and maximal
--         itemsets need the passed items too, and a required item passes none.
SELECT holders.prefix, basket, item, holders.weight
     , holders.factor, holders.exact  -- if approximate
FROM {cells} AS cells
JOIN {holders} AS holders USING (basket)
WHERE cells.prefix = holders.parent
  AND item <> holders.lead  -- if condensed or required
  AND item > holders.lead  -- if not condensed and not required
