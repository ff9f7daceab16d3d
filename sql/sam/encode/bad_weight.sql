-- Reads:  baskets.
-- Gives:  the weights of one basket whose weight is NULL, negative or not the same on all its rows.
SELECT weight, highest_weight
FROM {baskets} AS baskets
WHERE weight IS NULL OR weight < 0 OR weight <> highest_weight
LIMIT 1
