-- The merge of the common items.
-- Reads:  a level's conditional databases.
-- Writes: each prefix's different masks, with the summed weights of the `copies` that have them.
SELECT prefix, common, {sums}, CAST(count(*) AS {whole}) AS copies
     , factor  -- if approximate
FROM {databases} AS databases
GROUP BY prefix, common
       , factor  -- if approximate
