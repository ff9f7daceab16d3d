-- Reads:  a level's databases in the list form, and some of its children.
-- Gives:  the rows that lack a child's last item and can have it inserted, at their new weight.
SELECT children.prefix, basket, rare, common, {after_insertion}
FROM {databases} AS databases
JOIN {children} AS children ON parent = databases.prefix
WHERE penalty > 0 AND {survives_insertion}
  AND CASE WHEN lead < 0 THEN array_position(rare, lead) IS NULL ELSE (common >> lead) & 1 = 0 END
