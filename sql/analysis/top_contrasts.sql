-- Reads: a result's contrasts. Writes nothing.
-- Gives those with the most evidence, from which the summary picks a few.
SELECT {groups} items, count, expected, strength, support, other_support
    , customers  -- if customer
FROM contrasts
ORDER BY evidence DESC, size DESC, {groups} items
LIMIT {top}
