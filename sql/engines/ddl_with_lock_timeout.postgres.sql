-- Runs statements that need exclusive locks. They give up long before the server would look for a
-- deadlock, so that no reader is ever the one to fail; the caller rolls back and tries again.
SAVEPOINT before_ddl;
SET LOCAL lock_timeout = '50ms';
{statements};
SET LOCAL lock_timeout TO DEFAULT;
RELEASE SAVEPOINT before_ddl;
