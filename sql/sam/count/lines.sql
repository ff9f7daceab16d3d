-- Reads:  numbered rows, and the members: the items in question, perhaps each of one group.
-- Gives:  a line for each member of each basket.
SELECT member, numbered.group_id, basket, weight
     , sum(value) AS value  -- if valued
FROM {numbered} AS numbered
JOIN {members} AS members USING (item)  -- if not by_group
JOIN {members} AS members USING (group_id, item)  -- if by_group
WHERE NOT repeated  -- if not valued
GROUP BY member, numbered.group_id, basket, weight  -- if valued
