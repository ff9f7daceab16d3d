-- The body of a public view. Reads a table that holds one run. Its name is not qualified, so that
-- the view still works when the file is renamed or attached.
SELECT * FROM {name};
