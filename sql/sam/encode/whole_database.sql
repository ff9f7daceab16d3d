-- Reads:  the cells, or the baskets.
-- Gives:  them as the root's conditional database, or as its holders.
-- Keeps:  the prefix of a group's baskets is the group's number, so all groups share the rounds.
SELECT basket, {weights},
       item,  -- if itemized
       group_id AS prefix  -- if grouped
       0 AS prefix  -- if not grouped
FROM (
    SELECT *
         , 1 AS weight  -- if itemized and not weighted
    FROM {rows} AS stored
) AS weighed
WHERE weight > 0
