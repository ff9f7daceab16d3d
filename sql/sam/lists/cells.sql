-- Reads:  conditional databases, and perhaps the bits of their masks, which may have been `merged`.
-- Gives:  a cell for each item of each row.
SELECT prefix, unnest(rare) AS item, weight,
       factor, exact,  -- if approximate
       1 AS copies  -- if merged
       basket, rare, common  -- if not merged
FROM {databases} AS databases
UNION ALL SELECT prefix, place, weight,  -- if bits
       factor, exact,  -- if bits and approximate
       copies  -- if bits and merged
       basket, rare, common  -- if bits and not merged
FROM {bits} AS bits  -- if bits
