-- Reads:  the frequent items, and the required ones, which the root prefixes hold already.
-- Gives:  the items that may be inserted under each root.
SELECT group_id AS prefix, rank AS item, penalty
FROM {items} AS items
WHERE penalty > 0 AND rank NOT IN (SELECT rank FROM {required} AS required)
