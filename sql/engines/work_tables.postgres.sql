-- Settings for temporary tables, which have no statistics and no indexes: hashing is the safe plan.
SET work_mem = '{megabytes}MB';
SET enable_hashjoin = on;
SET enable_nestloop = off;
SET enable_mergejoin = off;
SET enable_sort = off;
SET jit = off;
