-- Reads: a result's rules. Writes nothing.
-- Gives a grid over confidence and the logarithm of support in which every rule counts once.
SELECT floor(log(support) * {per_decade}) AS x,
    least(floor(confidence * {per_unit}), {per_unit} - 1) AS y,
    count(*) AS rules, max(lift) AS lift
FROM rules
WHERE {chosen}
GROUP BY 1, 2
