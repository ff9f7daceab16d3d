-- The merge.
-- Reads:  the array and its tails, and joins them on (prefix, suffix), summing the weights.
-- Writes: the next level's conditional databases: the merged rows that lead with one item, without
--         that item, under the prefix that ends in it.
-- Keeps:  each prefix has its own number, since no two bits leave the same remainder of 67.
SELECT prefix * 67 + (suffix & -suffix) % 67 AS prefix,
       passed |  -- if condensed
       (suffix & (suffix - 1)) AS items,
       factor, exact,  -- if approximate
       weight
FROM (
    SELECT coalesce(a.prefix, t.prefix) AS prefix,
           coalesce(a.suffix, t.suffix) AS suffix,
           coalesce(a.passed, -1) & coalesce(t.passed, -1) AS passed,  -- if condensed
           coalesce(a.factor, t.factor) AS factor,  -- if approximate
           coalesce(a.exact, 0) + coalesce(t.exact, 0) AS exact,  -- if approximate
           coalesce(a.weight, 0) + coalesce(t.weight, 0) AS weight
    FROM {tails} AS t
    -- DuckDB hashes a plain join, and sorts and merges an ASOF join, which needs an inequality.
    -- Its ASOF FULL JOIN can lose rows or hang (2.0.1), so there the tails have all the keys.
    ASOF LEFT JOIN {array} AS a  -- if asof
    FULL JOIN {array} AS a  -- if not asof
      ON a.prefix = t.prefix AND a.suffix = t.suffix
     AND a.passed = t.passed  -- if maximal
     AND a.factor = t.factor  -- if approximate
     AND t.suffix >= a.suffix  -- if asof
) AS merged
WHERE suffix <> 0  -- if approximate
