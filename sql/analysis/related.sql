-- Reads: a result's itemsets, items and groups. Writes nothing.
-- Gives each item that is stored with all the given ones, as the rule "given → item".
-- A set occurs at least as often as each stored superset, and exactly as often as its closure.
-- The three counts meet by grouping, since a join would lose the NULL group.
WITH sightings AS (
    SELECT {groups} unnest(items) AS item, count AS sqlmine_together,
        CAST(NULL AS BIGINT) AS sqlmine_alone, CAST(NULL AS BIGINT) AS baskets
    FROM itemsets
    WHERE {chosen} AND size <= {longest} AND items @> ARRAY[{given}]
    UNION ALL
    SELECT {groups} item, NULL, count, NULL FROM items WHERE {chosen}
    UNION ALL
    SELECT {groups} NULL, NULL, NULL, baskets FROM groups WHERE {chosen}
), counted AS (
    SELECT {groups} item, max(sqlmine_together) AS sqlmine_together,
        max(sqlmine_alone) AS sqlmine_alone, max(baskets) AS baskets
    FROM sightings
    GROUP BY {groups} item
    HAVING max(sqlmine_together) > 0 OR item IS NULL
), measured AS (
    SELECT {groups} item, sqlmine_together AS count,
        CAST(sqlmine_alone AS DOUBLE PRECISION) / max(baskets) OVER its_group AS support,
        CAST(sqlmine_together AS DOUBLE PRECISION)
            / max({given_count}) FILTER (WHERE item IN ({given})) OVER its_group AS confidence
    FROM counted
    WINDOW its_group AS ({partition})
), ranked AS (
    SELECT *, count(*) OVER () AS sqlmine_total,
        row_number() OVER ({partition} ORDER BY {by} DESC, count DESC, item) AS sqlmine_rank
    FROM (SELECT *, confidence / support AS lift FROM measured) AS lifted
    WHERE item NOT IN ({given})
)
SELECT {groups} item, count, confidence, lift, sqlmine_total
FROM ranked
WHERE sqlmine_rank <= {limit}
ORDER BY {groups} sqlmine_rank
