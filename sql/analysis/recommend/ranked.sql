-- Reads: coded, the rules of rules.sql with numbers for items. Writes nothing.
-- Gives those in a range of ranks, the best first.
-- Of equally good rules for one item, the simplest explains it.
SELECT *
FROM coded
WHERE TRUE
    AND (len(antecedent) = 0, -confidence, -count, item) >= {start}  -- if start
    AND (len(antecedent) = 0, -confidence, -count, item) < {stop}  -- if stop
ORDER BY len(antecedent) = 0, confidence DESC, count DESC, item, len(antecedent), antecedent
