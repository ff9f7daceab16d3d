-- An aggregate over text: a value that the type would spell differently, as 007 or 1.10.
min({text}) FILTER (
    trim({text}) <> CAST(TRY_CAST({text} AS {kind}) AS text)
    AND trim({text}) || '.0' <> CAST(TRY_CAST({text} AS {kind}) AS text)
)
