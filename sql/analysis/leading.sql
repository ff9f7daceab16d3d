-- Reads: a result's itemsets or rules. Writes nothing.
-- Gives the leading rows by three rankings, each row once. The rankings read only numbers.
SELECT {groups} {columns}
FROM {relation}
WHERE {id} IN (
    (SELECT {id} FROM {relation} WHERE {chosen} ORDER BY {first}, {id} LIMIT {limit})
    UNION
    (SELECT {id} FROM {relation} WHERE {chosen} ORDER BY {second}, {id} LIMIT {limit})
    UNION
    (SELECT {id} FROM {relation} WHERE {chosen} ORDER BY {third}, {id} LIMIT {limit})
)
ORDER BY {first}, {id}
