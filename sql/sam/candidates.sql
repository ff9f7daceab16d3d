-- Reads:  a level's extensions and prefixes.
-- Gives:  the counts of the next level's itemsets, which --top-k can use before they are built.
SELECT group_id, count(*) AS itemsets,
       extensions.weighted AS score  -- if approximate
       CAST(extensions.count AS bigint) AS score  -- if not approximate
FROM {extensions} AS extensions
JOIN {prefixes} AS prefixes USING (prefix)
WHERE NOT extensions.perfect
GROUP BY group_id, score
