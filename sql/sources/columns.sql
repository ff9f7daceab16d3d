-- Reads a table or a user's SELECT. Gives some columns of the rows that --where keeps.
SELECT {columns} FROM {relation} AS source
WHERE ({where}  -- if where
)  -- if where
