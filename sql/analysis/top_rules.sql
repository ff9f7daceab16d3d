-- Reads: a result's rules. Writes nothing.
-- Gives those from which the summary picks a few, in an order that does not depend on the miner.
SELECT {groups} antecedent, consequent, count, confidence, lift
FROM rules
ORDER BY lift DESC, count DESC, confidence DESC, array_length(antecedent, 1),
    {groups} antecedent, consequent
LIMIT {top}
