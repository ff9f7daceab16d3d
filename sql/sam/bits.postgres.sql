-- As bits.sql. A join on a bit test would be a nested loop, and those are switched off.
SELECT masked.*, bytes.item, bytes.place
FROM (
    SELECT masked.*, ({mask}) & unnest({lanes}) AS byte
    FROM {masked} AS masked
) AS masked
JOIN {bytes} AS bytes USING (byte)
WHERE masked.byte <> 0
