-- Reads:  the copy of a source whose rows were lists without a key.
-- Gives:  each list, in a form that depends neither on its position nor on the order of its items.
SELECT array_agg(item ORDER BY item) AS items, bool_or(listed) AS listed
     , {group_keys}  -- if grouped
     , weight  -- if weighted
     , customer  -- if customers
FROM {copy} AS source
GROUP BY {keys}
       , weight  -- if weighted
       , customer  -- if customers
