-- Reads:  matches, the placed lines and the baskets.
-- Gives:  each itemset with each basket that holds it. Such a basket has one line of the rarest member.
SELECT itemset, group_id, baskets.weight
     , {group_keys}  -- if grouped
     , {basket_keys}  -- if keeps_keys
     , baskets.customer  -- if customers
FROM {matches} AS matches
JOIN {placed} AS placed USING (weight, band, block)
JOIN {baskets} AS baskets USING (group_id, basket)
WHERE placed.member = rarest AND (bits & bit) <> 0
