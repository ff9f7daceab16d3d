-- Reads:  a level's merged masks, its packed branches and their alphabets, and the rows and cells of
--         those that are repacked.
-- Writes: the conditional databases of those branches in the mask form.
SELECT prefix, common AS items, weight
     , factor, exact  -- if approximate
FROM {masks} AS masks
WHERE prefix IN (SELECT prefix FROM {branches} AS branches WHERE NOT repacked)
UNION ALL
SELECT prefix, bit_or(bit), min(weight)
     , min(factor), min(exact)  -- if approximate
FROM (
    SELECT cells.prefix, basket, alphabet.item AS bit, weight
         , factor, exact  -- if approximate
    FROM {cells} AS cells
    JOIN {alphabet} AS alphabet ON alphabet.prefix = cells.prefix AND rank = cells.item
    -- A row with no item left still takes insertions.
    UNION ALL SELECT prefix, basket, 0, weight, factor, exact FROM {rows} AS every_row  -- if approximate
) AS bits
GROUP BY prefix, basket
