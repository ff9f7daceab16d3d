-- Reads:  some of a level's branches, and the level's extensions.
-- Writes: the prefixes of the next level: each branch with one item that is ahead of it.
-- Keeps:  in the mask form a prefix's number is the one that `merge` gives its rows.
SELECT
       CAST(row_number() OVER () AS integer) AS prefix,  -- if in_lists
       id * 67 + item % 67 AS prefix,  -- if not in_lists
       prefix AS parent,  -- if in_lists or approximate
       extensions.penalty, extensions.weighted,  -- if approximate
       array_append(chosen, item) AS chosen,  -- if in_lists
       branches.base, chosen | item AS chosen,  -- if not in_lists
       branches.perfect, group_id, item AS lead, extensions.count, reach + 1 AS reach
FROM {extensions} AS extensions
JOIN {branches} AS branches USING (prefix)
WHERE NOT (extensions.perfect OR extensions.passed)
  AND NOT (packed AND item >= 0)  -- if in_lists
