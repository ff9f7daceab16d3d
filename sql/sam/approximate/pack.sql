-- Reads:  packed baskets, and the holders of their level.
-- Writes: the same with their factors, and with the baskets that have no item left, since those
--         still take insertions.
SELECT prefix, coalesce(items, 0) AS items, holders.weight, factor, exact
FROM {holders} AS holders
LEFT JOIN {packed} AS packed USING (prefix, basket)
WHERE prefix IN (SELECT prefix FROM {alphabet} AS alphabet)
