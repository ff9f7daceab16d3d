-- Reads: a result's rules. Writes nothing.
-- Gives the id of each item's most frequent rule, so that rare items have one too.
-- Only short rules are looked at: they are far fewer, and seldom less frequent.
SELECT -best[2] AS rule_id
FROM (
    SELECT max(ARRAY[count, -rule_id]) AS best
    FROM (
        SELECT {groups} unnest(antecedent || consequent) AS item, count, rule_id
        FROM rules
        WHERE {chosen} AND array_length(antecedent, 1) <= 2
    ) AS members
    GROUP BY {groups} item
) AS of_items
GROUP BY best
ORDER BY best DESC
LIMIT {limit}
