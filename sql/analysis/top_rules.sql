-- Reads: a result's rules. Writes nothing.
-- Gives the few that the summary shows, in an order that does not depend on the miner.
SELECT {groups} antecedent, consequent, count, confidence, lift
FROM rules
ORDER BY lift DESC, count DESC, array_length(antecedent, 1), {groups} antecedent, consequent
LIMIT {top}
