-- The body of a public view. Reads a table that holds one run.
SELECT * FROM {table};
