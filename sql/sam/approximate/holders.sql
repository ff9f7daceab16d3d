-- Reads:  a list level's holders and cells, and some of its children.
-- Gives:  the baskets that lack a child's last item and can have it inserted, at their new weight.
SELECT prefix, parent, lead, basket, {after_insertion}
FROM (
    SELECT children.prefix, children.parent, children.lead, penalty, basket, weight, factor
    FROM {holders} AS holders
    JOIN {children} AS children ON children.parent = holders.prefix
    WHERE penalty > 0
) AS lacking
WHERE {survives_insertion}
  AND NOT EXISTS (
      SELECT 1 FROM {cells} AS cells
      WHERE cells.prefix = lacking.parent AND cells.basket = lacking.basket AND item = lacking.lead
  )
