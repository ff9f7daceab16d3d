-- Reads:  a level's cells, and the alphabets of some of its prefixes.
-- Writes: the conditional databases of those prefixes in the mask form: one mask a basket.
SELECT prefix,
       basket,  -- if approximate
       bit_or(alphabet.item) AS items, min(weight) AS weight
FROM (SELECT prefix, basket, item AS rank, weight FROM {cells} AS cells) AS cells
JOIN {alphabet} AS alphabet USING (prefix, rank)
GROUP BY prefix, basket
