-- Reads the streams sqlmine_earlier and sqlmine_found, and sqlmine_groups.
-- Gives each earlier row that this run did not find, once. Its group is -1 if that has gone too.
WITH earlier AS (
    SELECT sqlmine_earlier.*, coalesce(group_id, -1) AS group_id
    FROM sqlmine_earlier
    LEFT JOIN sqlmine_groups ON {same_group}
)
SELECT DISTINCT {shown}, group_id
FROM earlier
ANTI JOIN sqlmine_found USING (group_id, low, high);
