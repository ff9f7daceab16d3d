-- Reads: one relation of a result. Writes nothing.
-- Gives how many rows each group has, so that the page can say what it leaves out.
SELECT {groups} '{relation}' AS sqlmine_relation, count(*) AS sqlmine_rows
FROM {relation}
WHERE {chosen} AND {wanted}
GROUP BY {groups} sqlmine_relation
ORDER BY sqlmine_rows DESC
LIMIT {most}
