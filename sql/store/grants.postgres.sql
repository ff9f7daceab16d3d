-- Reads the catalog. Gives the statements that leave a view, once it is made anew, with the grants
-- it has now: those that default privileges would add are revoked first. A grant on a column is
-- kept if the column is.
WITH view AS (
    SELECT oid, relacl, relowner, relnamespace FROM pg_class WHERE oid = $view::regclass
),
privileges AS (
    SELECT 1 AS step, NULL AS attname, acl.*
    FROM pg_default_acl, view, aclexplode(defaclacl) acl
    WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace) AND grantee <> relowner
    UNION ALL
    SELECT 2, NULL, acl.* FROM view, aclexplode(relacl) acl
    UNION ALL
    SELECT 2, attname::text, acl.*
    FROM view JOIN pg_attribute ON attrelid = view.oid, aclexplode(attacl) acl
    WHERE attname::text = ANY ($columns)
)
SELECT format(
    CASE step WHEN 1 THEN 'REVOKE %s%s ON %s FROM %s' ELSE 'GRANT %s%s ON %s TO %s%s' END,
    privilege_type,
    ' (' || quote_ident(attname) || ')',
    $view,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
    CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END
)
FROM privileges
ORDER BY step;
