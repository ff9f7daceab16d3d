-- Reads:  numbered rows and the frequent items.
-- Writes: the wide form of the whole database: a cell for each frequent item of each basket.
-- Keeps:  the prefix of a group's baskets is the group's number, so all groups share the rounds.
SELECT group_id AS prefix, basket, rank AS item, {weights}
FROM {numbered} AS numbered
JOIN {items} AS items USING (group_id, item)
WHERE weight > 0
