-- Reads the catalog: what is lacking to publish. `$store` and `$view` belong to the result that
-- would be replaced, if there is one. Its owner is given the new tables, which from version 16 on
-- takes a membership that allows SET ROLE.
WITH owners AS (
    SELECT relowner::regrole AS owner, relkind = 'v' AS of_views
    FROM pg_class
    WHERE oid IN (to_regclass($store), to_regclass($view))
)
SELECT 'this role needs CREATE on the schema ' || $schema
WHERE NOT has_schema_privilege($schema::name::text, 'CREATE')
UNION ALL
SELECT 'this role needs membership in ' || owner || ', which owns the result'
FROM owners
WHERE NOT pg_has_role(owner, 'USAGE') OR NOT pg_has_role(
    owner, CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'USAGE' ELSE 'SET' END
)
UNION ALL
SELECT owner || ', which owns the result, needs CREATE on the schema ' || $schema
FROM owners
WHERE of_views
    AND NOT has_schema_privilege(owner, $schema::name::text, 'CREATE')
    AND current_setting('is_superuser') = 'off';
