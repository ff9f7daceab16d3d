-- Writes the statistics of a store, and frees the space of the runs that have left it.
ANALYZE {tables}  -- if fresh
VACUUM (ANALYZE) {tables}  -- if not fresh
