-- Reads: a result's associations. Writes nothing.
-- Gives the few that the summary shows: those with the most evidence that are no part of another.
SELECT {groups} items, count, expected, strength
    , customers  -- if customer
    , excess_value  -- if value
FROM associations
WHERE part_of IS NULL
ORDER BY evidence DESC, {groups} items
LIMIT {top}
