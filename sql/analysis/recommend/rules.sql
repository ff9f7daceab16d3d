-- Reads: a result's rules and items. Writes nothing.
-- Gives the rules with one consequent. To fill lists, each item is a rule with no antecedent.
SELECT {groups} consequent[1] AS item, antecedent, count, confidence, lift
FROM rules
WHERE array_length(consequent, 1) = 1
UNION ALL  -- if fill
SELECT {groups} item, NULL, count, support, 1 FROM items  -- if fill
