-- Reads: a result's itemsets or rules, only their numbers. Writes nothing.
-- Gives the ids of the leading rows by three rankings, each once.
(SELECT {id} FROM {relation} WHERE {chosen} ORDER BY {first}, {id} LIMIT {limit})
UNION
(SELECT {id} FROM {relation} WHERE {chosen} ORDER BY {second}, {id} LIMIT {limit})
UNION
(SELECT {id} FROM {relation} WHERE {chosen} ORDER BY {third}, {id} LIMIT {limit})
