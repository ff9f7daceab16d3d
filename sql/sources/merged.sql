-- An aggregate over text: some value, if the type would make one of two that differ.
CASE WHEN count(DISTINCT trim({text})) FILTER (TRY_CAST({text} AS {kind}) IS NOT NULL)
        > count(DISTINCT TRY_CAST({text} AS {kind}))
    THEN min({text})
END
