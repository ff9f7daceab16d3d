-- Reads:  a list level's branches, and those whose commonest items fit in a mask.
-- Gives:  the branches that grow, each with the first item that goes on in the mask form, if any.
SELECT branches.*,
       CASE WHEN items_left <= {bits} THEN 0 ELSE partly.first_packed END AS first_packed
FROM {branches} AS branches
LEFT JOIN {partly} AS partly USING (prefix)
WHERE grows
