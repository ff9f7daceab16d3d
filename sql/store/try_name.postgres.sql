-- Takes a result's name until the transaction ends, and tells whether it was free.
SELECT pg_try_advisory_xact_lock($key);
