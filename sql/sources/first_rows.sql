-- Reads the first rows of a source. Gives some cells of each.
SELECT {cells} FROM {relation} AS source LIMIT {enough};
