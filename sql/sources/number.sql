-- Reads one value. Gives it as a finite double, or NULL.
CASE WHEN {value} ~ '^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?$'  -- if text
CASE WHEN abs({value}) < CAST('Infinity' AS double precision)  -- if not text
     THEN CAST({value} AS double precision) END;
