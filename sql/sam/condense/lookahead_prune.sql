-- Reads:  a level's conditional databases, its complete rows and its complete prefixes.
-- Writes: the databases, with only the complete rows under a complete prefix.
-- Keeps:  every item ahead of such a prefix is now a perfect extension.
SELECT * FROM {databases} AS databases
WHERE NOT EXISTS (SELECT 1 FROM {complete} AS complete WHERE complete.prefix = databases.prefix)
UNION ALL
SELECT kept.*
FROM {rows} AS kept  -- if not in_lists
FROM {databases} AS kept JOIN {rows} AS complete_rows USING (prefix, basket)  -- if in_lists
JOIN {complete} AS complete USING (prefix)
