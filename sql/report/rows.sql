-- Reads: one relation of a result. Writes nothing.
-- Gives the wanted rows in stored order, so that long ones need not be held.
SELECT {groups} {columns}
FROM {relation}
WHERE {chosen} AND {wanted}
