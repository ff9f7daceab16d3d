-- Reads a diff. Gives the rows of some changes, each change's largest first: new ones by their
-- measure, and the others by how far it has moved.
SELECT {columns}
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY change
        ORDER BY abs(coalesce(new_{measure}, 0) - coalesce(old_{measure}, 0)) DESC,
                 coalesce(old_count, new_count) DESC, {sides}
    ) AS "sqlmine place"
    FROM {kind}
    WHERE change IN ({changes})
) AS ranked
WHERE "sqlmine place" <= {limit}
ORDER BY position(change IN 'new gone rising falling'), "sqlmine place";
