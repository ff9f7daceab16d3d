-- An expression: an item or a group's value as text that is the same in both databases and in any
-- time zone. Text that could be misread in a list stands in quotes. Each branch starts from the
-- value's text, so that it is valid for any type.
CASE
    WHEN typeof({value}) = 'TIMESTAMP WITH TIME ZONE'
        THEN make_timestamp(epoch_us({value}::text::timestamptz))::text
    WHEN typeof({value}) = 'BLOB' THEN '\x' || lower(hex({value}::text::blob))
    WHEN regexp_matches(typeof({value}), '^(DECIMAL|DOUBLE|FLOAT)')
        THEN regexp_replace({value}::text, '(\.\d*[1-9])0+$|\.0+$', '\1')
    WHEN regexp_matches({value}::text, '^$|[,"]') THEN '"' || replace({value}::text, '"', '""') || '"'
    ELSE {value}::text
END
