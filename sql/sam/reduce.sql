-- Reads:  a level's conditional databases, and some of its branches.
-- Writes: the paper's transaction array, for all those branches at once: (prefix, suffix, weight).
-- Keeps:  a suffix holds only items that are frequent under its prefix and not perfect, and equal
--         suffixes are one row. Closed itemsets need the passed items that all those rows share;
--         maximal ones need their counts, so there rows with other passed items stay apart.
SELECT {key},
       bit_and(passed) AS passed,  -- if closed
       {sums}
FROM (
    SELECT id AS prefix, items & ahead AS suffix, weight
         , items & passed AS passed  -- if condensed
         , factor, exact  -- if approximate
    FROM {databases} AS databases
    JOIN {branches} AS branches USING (prefix)
) AS reduced
-- One item alone has been counted and leaves nothing to extend. An empty row still takes insertions.
WHERE (suffix & (suffix - 1)) <> 0  -- if plain
WHERE suffix <> 0  -- if condensed and not approximate
GROUP BY {key}
