-- The setting for a second try of a statement that ran out of memory. On one or two threads,
-- DuckDB can grow a hash table past its limit before it spills.
SET debug_force_external = true;
