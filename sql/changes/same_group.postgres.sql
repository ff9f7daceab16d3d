-- As same_group.sql. PostgreSQL can hash arrays, whose NULLs are equal, but not IS NOT DISTINCT.
AND ARRAY[CAST(group_{position} AS {type})] = ARRAY[key_{position}]
