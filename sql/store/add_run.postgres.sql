-- Writes a row of sqlmine_runs, which draws its own id.
INSERT INTO {runs} ({columns}) VALUES ({values}) RETURNING run_id;
