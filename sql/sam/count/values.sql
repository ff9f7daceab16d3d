-- Reads:  matches, their itemsets and the placed lines.
-- Gives:  for each itemset, the sum of its members' values in the baskets that hold it.
SELECT itemset, coalesce(sum(value * weight), 0) AS total
FROM (SELECT matches.*, member FROM {matches} AS matches JOIN {wanted} AS wanted USING (itemset) OFFSET 0) AS blocks
JOIN {placed} AS placed USING (member, weight, band, block)
WHERE (bits & bit) <> 0
GROUP BY itemset
