-- Reads the catalog: the views, materialized views and other objects that depend on a view.
SELECT DISTINCT 'the ' || CASE
    WHEN rule.oid IS NULL THEN pg_describe_object(classid, objid, 0)
    ELSE pg_describe_object('pg_class'::regclass, rule.ev_class, 0)
END
FROM pg_depend
LEFT JOIN pg_rewrite rule ON classid = 'pg_rewrite'::regclass AND rule.oid = objid
WHERE refclassid = 'pg_class'::regclass
    AND refobjid = format('%I.%I', $schema, $relation)::regclass
    AND deptype = 'n'
    AND rule.ev_class IS DISTINCT FROM refobjid
ORDER BY 1;
