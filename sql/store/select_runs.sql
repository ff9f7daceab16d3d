-- Reads the runs of one name, or of all, from sqlmine_runs.
SELECT {columns}
FROM {runs}
WHERE ($name::text IS NULL OR {fold}(name) = {fold}($name::text)) AND {condition}
ORDER BY run_id DESC;
