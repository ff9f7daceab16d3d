-- Reads a table or a user's SELECT. Gives all its rows under the fixed column names of a source.
SELECT {columns} FROM {relation} AS source;
