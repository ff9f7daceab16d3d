-- Reads:  one required item, in each group in which it is frequent.
-- Gives:  it as the only child of that group's root, which takes the root's place.
SELECT group_id AS prefix, group_id AS parent, rank AS lead
     , penalty  -- if approximate
FROM {named} AS named
