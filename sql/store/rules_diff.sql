-- Reads the rules of two runs, and the newer run's measures of those that it no longer found.
-- Gives each rule that is new or gone, or whose confidence differs.
-- It groups where one might join, since NULL is a group too.
SELECT CASE
           WHEN old_count IS NULL THEN 'new'
           WHEN rule_id IS NULL THEN 'gone'
           WHEN new_confidence > old_confidence THEN 'rising'
           ELSE 'falling'
       END AS change,
       rule_id, {groups} antecedent, consequent,
       old_count, new_count, old_support, new_support, old_confidence, new_confidence,
       old_lift, new_lift, new_confidence - old_confidence AS confidence_change,
       {old_id} AS old_run_id, {new_id} AS run_id
FROM (
    SELECT {groups} antecedent, consequent, max(rule_id) AS rule_id,
           max(old_count) AS old_count, max(old_support) AS old_support,
           max(old_confidence) AS old_confidence, max(old_lift) AS old_lift,
           max(new_count) AS new_count, max(new_support) AS new_support,
           max(new_confidence) AS new_confidence, max(new_lift) AS new_lift
    FROM (
        SELECT {groups} antecedent, consequent, NULL::bigint AS rule_id,
               count AS old_count, support AS old_support,
               confidence AS old_confidence, lift AS old_lift,
               NULL::bigint AS new_count, NULL::float8 AS new_support,
               NULL::float8 AS new_confidence, NULL::float8 AS new_lift
        FROM {old} WHERE run_id = {old_id}
        UNION ALL
        SELECT {groups} antecedent, consequent, rule_id, NULL, NULL, NULL, NULL,
               count, support, confidence, lift
        FROM {new} WHERE run_id = {new_id} AND {old_id} IS NOT NULL
        UNION ALL
        SELECT {groups} antecedent, consequent, NULL, NULL, NULL, NULL, NULL,
               count, support, confidence, lift
        FROM {gone} WHERE run_id = {new_id}
    ) AS sides
    GROUP BY {groups} antecedent, consequent
) AS pairs
WHERE (old_count IS NULL) <> (rule_id IS NULL) OR new_confidence <> old_confidence;
