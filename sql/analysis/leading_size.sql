-- Reads: a result's itemsets or rules. Writes nothing.
-- Gives the size of what leading.sql would give: its items and group keys, and their bytes as text.
SELECT count(*) AS words, CAST(coalesce(sum(bit_length(word)), 0) / 8 AS BIGINT) AS bytes
FROM (
    SELECT unnest(array_append(CAST({items} AS TEXT[]), concat({groups} ''))) AS word
    FROM {relation}
    WHERE {id} IN ({ids})
) AS words
