-- A condition for faded_lines.sql: a line and a member agree on one group column. NULL is a group.
AND CAST(group_{position} AS {type}) IS NOT DISTINCT FROM key_{position}
