-- Settings that leave a merge join as the only way to run a FULL JOIN.
SET enable_hashjoin = off;
SET enable_mergejoin = on;
SET enable_sort = on;
