-- Reads the first rows of a source. Gives the filled cells of one column.
SELECT {value} FROM {relation} AS source WHERE {value} <> '' LIMIT {enough};
