-- Reads text, or a list of it. Gives it without its collation, so that it compares by code point.
-- Text from a CSV file is cleaned as it is when the file itself is the source.
list_transform(CAST({value} AS text[]), lambda cell: decode(encode(cell)))  -- if list
(CAST({value} AS text) COLLATE "C")  -- if not list and not csv
(nullif(trim(translate(nfc_normalize(CAST({value} AS text)), chr(160) || chr(8239), '  '),  -- if csv and not list
             ' ' || chr(9) || chr(10) || chr(13)), '') COLLATE "C")  -- if csv and not list
