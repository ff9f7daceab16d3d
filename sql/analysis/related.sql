-- Reads: a result's itemsets, items, groups and associations. Writes nothing.
-- Gives each other_item that is stored with all the given items, as the rule "given → other_item".
-- With no given items, every item is given in turn.
-- A set occurs at least as often as each stored superset, and exactly as often as its closure.
-- The counts meet by grouping, since a join would lose the NULL group.
WITH supersets AS (
    SELECT {groups} items, count,
        CAST(NULL AS DOUBLE PRECISION) AS sqlmine_evidence,
        CAST(NULL AS DOUBLE PRECISION) AS sqlmine_strength
    FROM itemsets
    WHERE {chosen} AND size <= {longest}
        AND items @> ARRAY[{given}]  -- if given
    UNION ALL  -- if tested
    SELECT {groups} items, count, evidence, strength FROM associations  -- if tested
    WHERE {chosen} AND size = {size}  -- if tested
        AND items @> ARRAY[{given}]  -- if tested and given
), sightings AS (
    SELECT {groups} item, unnest(items) AS sqlmine_other, count, sqlmine_evidence, sqlmine_strength,
        CAST(NULL AS BIGINT) AS sqlmine_alone, CAST(NULL AS BIGINT) AS baskets
    FROM (
        SELECT *, (ARRAY[{given}])[1] AS item FROM supersets  -- if given
        SELECT *, unnest(items) AS item FROM supersets  -- if not given
    ) AS by_item
    UNION ALL
    SELECT {groups} NULL, item, NULL, NULL, NULL, count, NULL FROM items WHERE {chosen}
    UNION ALL
    SELECT {groups} NULL, NULL, NULL, NULL, NULL, NULL, baskets FROM groups WHERE {chosen}
), counted AS (
    SELECT {groups} item, sqlmine_other, max(count) AS count,
        max(sqlmine_evidence) AS sqlmine_evidence, max(sqlmine_strength) AS sqlmine_strength,
        max(max(sqlmine_alone)) OVER (PARTITION BY {groups} sqlmine_other) AS sqlmine_alone,
        max(max(baskets)) OVER ({by_group}) AS baskets
    FROM sightings
    GROUP BY {groups} item, sqlmine_other
), measured AS (
    SELECT *, CAST(sqlmine_alone AS DOUBLE PRECISION) / baskets AS support,
        CAST(count AS DOUBLE PRECISION) / max({given_count})
            FILTER (WHERE sqlmine_other = item) OVER (PARTITION BY {groups} item) AS confidence
    FROM counted
    WHERE count > 0
), scored AS (
    SELECT *, sign(lift - 1) * count * (ln(lift) - 1 + 1 / lift) AS sqlmine_relevance
    FROM (SELECT *, confidence / support AS lift FROM measured) AS lifted
    WHERE count >= {min_count}
        AND sqlmine_other NOT IN ({given})  -- if given
        AND sqlmine_other <> item  -- if not given
), ranked AS (
    SELECT *, count(*) OVER () AS sqlmine_total,
        row_number() OVER (
            PARTITION BY {groups} item ORDER BY {ranking}, count DESC, sqlmine_other
        ) AS sqlmine_rank
    FROM scored
)
SELECT {groups} item, sqlmine_other, count, confidence, lift, sqlmine_strength,
    sqlmine_evidence, sqlmine_relevance, sqlmine_rank, sqlmine_total
FROM ranked
WHERE sqlmine_rank <= {limit}
ORDER BY {groups} sqlmine_rank  -- if given
