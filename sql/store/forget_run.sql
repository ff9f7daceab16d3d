-- Writes into sqlmine_runs that a run's rows are gone. Its record stays.
UPDATE {runs} SET store = NULL WHERE run_id = $run_id;
