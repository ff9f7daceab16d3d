-- Writes a row of sqlmine_runs with the next id. Only one process can write to the file.
-- A run that is there already, as when it was killed just after its commit, is not added again.
INSERT INTO {runs} (run_id, {columns})
SELECT (SELECT coalesce(max(run_id), 0) + 1 FROM {runs}), {values}
WHERE NOT EXISTS (
    SELECT 1 FROM {runs} WHERE name = $name AND started_at = $started_at::timestamptz AND status = 'done'
)
RETURNING run_id;
