-- Reads:  a level's branches.
-- Gives:  those to report, each as its base and two masks over the base's alphabet.
SELECT
       id AS base, CAST(0 AS bigint) AS chosen, CAST(0 AS bigint) AS perfect,  -- if in_lists
       base, chosen, perfect,  -- if not in_lists
       weighted,  -- if approximate
       CAST(count AS bigint) AS count
FROM {branches} AS branches
WHERE reach >= {min_size}
  AND reach <= {max_size}  -- if condensed
  AND items_left = 0  -- if maximal
