-- Reads: a result's items and groups. Writes nothing.
-- Gives the most frequent items, each with the least and the most that all other groups can hold:
-- where an item is not frequent, only the threshold bounds its count.
-- Items meet their group in a window, since a join would lose the NULL group.
WITH sightings AS (
    SELECT {groups} item, count, support, 0 AS sqlmine_unseen FROM items
    UNION ALL
    SELECT {groups} NULL, NULL, NULL,
        CASE WHEN skipped THEN baskets ELSE least(baskets, min_count - 1) END
    FROM groups
), bounded AS (
    SELECT {groups} item, count, support,
        max(sqlmine_unseen) OVER ({by_group}) AS sqlmine_unseen,
        sum(sqlmine_unseen) OVER () AS sqlmine_all_unseen
    FROM sightings
), compared AS (
    SELECT {groups} item, count, support,
        sum(count) OVER its_item - count AS sqlmine_seen,
        sqlmine_all_unseen - sum(sqlmine_unseen) OVER its_item AS sqlmine_unseen
    FROM bounded
    WHERE item IS NOT NULL
    WINDOW its_item AS (PARTITION BY item)
)
SELECT {groups} item, count,
    CAST(sqlmine_seen AS BIGINT) AS sqlmine_seen,  -- if grouped
    CAST(sqlmine_unseen AS BIGINT) AS sqlmine_unseen,  -- if grouped
    support
FROM compared
WHERE {chosen}
ORDER BY count DESC, item
LIMIT {most}
