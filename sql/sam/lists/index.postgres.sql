-- Lets `by_prefix` read the rows of one prefix. They lie together, so this is quick to build.
CREATE INDEX IF NOT EXISTS {name}_by_prefix ON {table} (prefix)
