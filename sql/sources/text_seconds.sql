-- Reads one time written as text. Gives seconds since 1970, or NULL unless the year comes first.
-- A time with no offset counts as UTC, whatever the session's time zone is.
-- A spreadsheet's day number, such as 45362.4167476852, is not taken for seconds.
CASE
    WHEN {value} ~ '^[3-5][0-9]{4}\.[0-9]{7,}$' THEN NULL
    WHEN {value} ~ '^-?[0-9]+(\.[0-9]+)?$' THEN CAST({value} AS double precision)
    WHEN {value} ~ '^[0-9]{1,2}:[0-9]{2}(:[0-9.]+)?$' THEN extract(epoch FROM CAST({value} AS time))
    WHEN {value} ~ '^[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}([ T][0-9]{1,2}:[0-9:.]+)?$'
        THEN extract(epoch FROM CAST({value} AS timestamp))
    WHEN {value} ~ '^[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}[ T][0-9:.]+ ?(Z|UTC|[-+][0-9:]+)$'
        THEN extract(epoch FROM CAST(regexp_replace({value}, ' ([-+Z])', '\1') AS timestamptz))
END;
