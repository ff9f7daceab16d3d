-- Writes how a run ended into sqlmine_runs. A run ends once: one that is interrupted just after
-- its commit stays done.
UPDATE {runs} SET {changes} WHERE run_id = $run_id AND status = 'running';
