-- Reads: a result's items. Writes nothing.
-- Gives each wanted item once, the most frequent first.
SELECT item
FROM items
WHERE {wanted}
GROUP BY item
ORDER BY sum(count) DESC
LIMIT {limit}
