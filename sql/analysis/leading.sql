-- Reads: a result's itemsets or rules. Writes nothing.
-- Gives the rows that leading_ids.sql names, by the first ranking.
SELECT {groups} {columns}
FROM {relation}
WHERE {id} IN ({ids})
ORDER BY {first}, {id}
