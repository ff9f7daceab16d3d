-- Reads the catalog: what this role lacks to publish, or NULL. `$store` is a table of the result
-- that it would replace, if there is one.
SELECT CASE
    WHEN NOT has_schema_privilege($schema::name::text, 'CREATE') THEN 'CREATE on the schema ' || $schema
    ELSE (
        SELECT 'membership in ' || relowner::regrole || ', which owns the result'
        FROM pg_class
        WHERE oid = to_regclass($store) AND NOT pg_has_role(relowner, 'USAGE')
    )
END;
