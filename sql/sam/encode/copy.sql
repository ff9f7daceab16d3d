-- Reads:  the source. No other statement does, so a run sees one snapshot of it.
-- Writes: its rows, with text that compares by code point.
SELECT {compared}
     , weight  -- if weighted
     , value  -- if valued
     , listed  -- if lists
FROM {source} AS source
