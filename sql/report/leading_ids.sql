-- Reads: one relation of a result, only its numbers. Writes nothing.
-- Gives the ids of the leading rows. Groups take turns, so that none crowds out the others.
-- With one sort key and a bound on the turns, DuckDB keeps a heap for each group and sorts nothing.
SELECT {id}
FROM (
    SELECT {id},
        row_number() OVER ({by_group} ORDER BY ROW({ranking}, -{id}) DESC) AS sqlmine_turn
    FROM {relation}
    WHERE {chosen} AND {wanted}
) AS ranked
WHERE sqlmine_turn <= {turns}
ORDER BY sqlmine_turn, {id}
LIMIT {limit}
