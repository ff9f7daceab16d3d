-- Reads the catalog. Gives the statements that keep a result in the hands of the role that owns its
-- views, since a view reads its table as its own owner, and that let rows be deleted from tables
-- that a publication replicates. `$new_views` are about to be made by the current role.
WITH result AS (
    SELECT relowner::regrole AS owner
    FROM unnest($views::text[]) WITH ORDINALITY AS views (name, place)
    JOIN pg_class ON oid = to_regclass(name)
    ORDER BY place
    LIMIT 1
),
tables AS (
    SELECT name, relowner, relreplident
    FROM unnest($tables::text[]) AS name
    JOIN pg_class ON oid = to_regclass(name)
    WHERE pg_has_role(relowner, 'USAGE')
)
SELECT format('ALTER TABLE %s REPLICA IDENTITY FULL', name) FROM tables WHERE relreplident = 'd'
UNION ALL
SELECT format('ALTER TABLE %s OWNER TO %s', name, owner) FROM tables, result WHERE relowner <> owner
UNION ALL
SELECT format('ALTER VIEW %s OWNER TO %s', name, owner)
FROM unnest($new_views::text[]) AS name, result;
