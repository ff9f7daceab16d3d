-- Reads the streams sqlmine_earlier and sqlmine_found, and sqlmine_groups.
-- Gives each earlier row that this run did not find, once. If its group has gone too, it gets
-- the number after the last one, which has no baskets.
WITH earlier AS (
    SELECT sqlmine_earlier.*, coalesce(group_id, {groups}) AS group_id
    FROM sqlmine_earlier
    LEFT JOIN sqlmine_groups ON {same_group}
)
SELECT {shown}, group_id  -- if not repeating
SELECT DISTINCT {shown}, group_id  -- if repeating
FROM earlier
ANTI JOIN sqlmine_found USING (group_id, low, high);
