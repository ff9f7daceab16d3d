-- Reads:  numbered rows, and the members: the items in question, perhaps each of one group.
-- Gives:  a line for each member of each basket. Bitmaps alone do not mind repeated lines.
SELECT member, numbered.group_id, basket, weight
     , sum(value) AS value  -- if valued and with_lines
FROM {numbered} AS numbered
JOIN {members} AS members USING (item)  -- if not by_group
JOIN {members} AS members USING (group_id, item)  -- if by_group
GROUP BY member, numbered.group_id, basket, weight  -- if with_lines
