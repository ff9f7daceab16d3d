-- An expression: an item or a group's value as text, spelt as in value.sql.
CASE
    WHEN pg_typeof({value})::text = 'timestamp with time zone'
        THEN ({value}::text::timestamptz AT TIME ZONE 'UTC')::text
    WHEN pg_typeof({value})::text IN ('numeric', 'double precision', 'real')
        THEN regexp_replace({value}::text, '(\.\d*[1-9])0+$|\.0+$', '\1')
    WHEN {value}::text ~ '^$|[,"]' THEN '"' || replace({value}::text, '"', '""') || '"'
    ELSE {value}::text
END
