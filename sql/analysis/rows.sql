-- Reads: one relation of a result. Writes nothing.
-- Gives its rows in stored order, so that nothing has to be sorted or held.
SELECT *
FROM {relation}
WHERE {chosen}
