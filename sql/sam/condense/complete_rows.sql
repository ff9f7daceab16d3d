-- Reads:  a mask level's conditional databases and branches.
-- Writes: the rows that hold every item ahead of their prefix, where those are several.
SELECT databases.*
FROM {databases} AS databases
JOIN {branches} AS branches USING (prefix)
WHERE grows AND items_ahead > 1 AND (items & ahead) = ahead
