-- Reads the catalog. Gives the comment on a table.
SELECT obj_description(CAST($table AS regclass), 'pg_class')
