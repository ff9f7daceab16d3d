-- Gives an empty syntax tree, since a SELECT in PostgreSQL names no files.
SELECT '{}';
