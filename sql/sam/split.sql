-- The split.
-- Reads:  the array, with each row once for each `item` after its leading one. Items are bits, and
--         the lowest bit leads.
-- Writes: the tails that splitting hands back: what is left of a row when the items before that
--         one have been split off, for all items at once. With penalties, also the tails that
--         lead with an inserted item.
-- Keeps:  equal tails are one row.
SELECT {key},
       bit_and(passed) AS passed,  -- if closed
       {sums}
FROM (
    SELECT prefix, (suffix & -item) | item AS suffix, weight
         , passed | (suffix & (item - 1)) AS passed  -- if condensed
         , factor, exact  -- if approximate
    FROM {cuts} AS cuts
    -- For a merge that is a left join: the array's own suffixes, at no weight.
    UNION ALL SELECT prefix, suffix, 0  -- if asof
         , passed  -- if asof and condensed
         , factor, 0  -- if asof and approximate
    FROM {array} AS own  -- if asof
) AS tails
WHERE (suffix & (suffix - 1)) <> 0  -- if plain
GROUP BY {key}
