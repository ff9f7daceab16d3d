-- Reads:  baskets.
-- Gives:  how many of each size each group has.
SELECT group_id, size, CAST(sum(weight) AS bigint) AS baskets
FROM {baskets} AS baskets
GROUP BY group_id, size
