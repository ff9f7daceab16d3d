-- Reads:  numbered rows and baskets.
-- Gives:  the rows of the baskets that --max-basket-size lets through.
SELECT numbered.*
FROM {numbered} AS numbered
JOIN {baskets} AS baskets USING (group_id, basket)
WHERE size <= {size_limit}
