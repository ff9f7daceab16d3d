-- Reads text, or an array of it. Gives it without its collation, so that it compares by code
-- point, and without the padding of a char(n).
(CAST({value} AS text[]) COLLATE "C")  -- if list
(CAST({value} AS text) COLLATE "C")  -- if not list
