-- Lets one transaction at a time create sqlmine_runs, since IF NOT EXISTS is not safe from a race.
SELECT pg_advisory_xact_lock(hashtext('sqlmine_runs'));
