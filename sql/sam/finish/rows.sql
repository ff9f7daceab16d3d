-- Reads:  a level's conditional databases, and its branches with at most eight items ahead.
-- Writes: the rows of those branches, merged, each with all that `itemsets` must know of its branch.
SELECT group_id, base, chosen, perfect, ahead, items & ahead AS items,
       {most_added} AS most_added, CAST(sum(weight) AS {whole}) AS weight
FROM {databases} AS databases
JOIN {branches} AS branches USING (prefix)
WHERE (items & ahead) <> 0
GROUP BY group_id, base, chosen, perfect, ahead, items & ahead
