-- Reads:  the branches that have an alphabet.
-- Gives:  each as a prefix of the mask form: its own base, with no bit chosen yet.
SELECT prefix, group_id, count, reach, id AS base,
       weighted,  -- if approximate
       CAST(0 AS bigint) AS chosen, CAST(0 AS bigint) AS perfect
FROM {branches} AS branches
