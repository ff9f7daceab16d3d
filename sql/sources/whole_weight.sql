-- Reads one value that is no integer by type. Gives it as a bigint, or NULL: nothing is rounded.
CASE WHEN trim(CAST({value} AS text)) ~ '^[-+]?[0-9]{1,18}(\.0*)?$'
     THEN CAST(split_part(trim(CAST({value} AS text)), '.', 1) AS bigint) END;
