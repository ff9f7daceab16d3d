-- Reads:  holders.
-- Gives:  each itemset's different customers. A basket without one is a customer of its own.
SELECT itemset,
       count(DISTINCT customer) + sum(CASE WHEN customer IS NULL THEN weight ELSE 0 END) AS total
FROM {holders} AS holders
WHERE weight > 0
GROUP BY itemset
