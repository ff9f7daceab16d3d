-- Reads:  rows with a mask, and a table of the bits of every byte in every place.
-- Gives:  each row once for each bit of its mask, which is the `item`, at some `place`.
SELECT masked.*, bytes.item, bytes.place
FROM (
    SELECT masked.*, ({mask}) & lane AS byte
    FROM {masked} AS masked
    JOIN (SELECT unnest({lanes}) AS lane) AS lanes ON (({mask}) & lane) <> 0
) AS masked
JOIN {bytes} AS bytes USING (byte)
