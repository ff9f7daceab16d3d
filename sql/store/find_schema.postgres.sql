-- Reads the catalog: a row if the schema exists.
SELECT 1 FROM pg_namespace WHERE nspname = $schema::name;
