-- Reads:  the array, the items that its rows hold, and the items ahead of its prefixes.
-- Gives:  each row once for each item after its leading one, and once more, at a lower weight, for
--         each item that it lacks and that can be inserted.
SELECT prefix, suffix, item, weight, factor, exact
     , passed  -- if maximal
FROM {cuts} AS held
UNION ALL
SELECT prefix, suffix, item, {after_insertion}
     , passed  -- if maximal
FROM {array} AS lacking
JOIN (
    SELECT id AS prefix, item, penalty
    FROM {extensions} AS extensions
    JOIN {branches} AS branches USING (prefix)
    WHERE penalty > 0 AND (item & ahead) <> 0
) AS insertable USING (prefix)
WHERE (suffix & item) = 0 AND {survives_insertion}
