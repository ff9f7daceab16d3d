-- Reads the source, once. Writes sqlmine_frozen, which lasts as long as the connection.
-- All later steps read this copy, so they agree with one another while the source changes.
CREATE TEMPORARY TABLE sqlmine_frozen AS
SELECT {row_number} source.* FROM ({source}) AS source;

ANALYZE sqlmine_frozen;
