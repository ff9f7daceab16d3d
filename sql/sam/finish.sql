-- The last rounds of a branch with at most eight items ahead, in one statement. Splitting a row
-- again and again hands each of its subsets to one prefix, and merging adds up their weights.
-- Reads:  a level's conditional databases, those branches, and the subsets of every byte.
-- Gives:  all frequent itemsets below the branches, as `report` does.
WITH letters AS MATERIALIZED (
    SELECT prefix, base, chosen, perfect, min_count,
           ahead - after_1 AS a, after_1 - after_2 AS b, after_2 - after_3 AS c,
           after_3 - after_4 AS d, after_4 - after_5 AS e, after_5 - after_6 AS f,
           after_6 - after_7 AS g, after_7 AS h
    FROM (SELECT *, after_6 & (after_6 - 1) AS after_7
    FROM (SELECT *, after_5 & (after_5 - 1) AS after_6
    FROM (SELECT *, after_4 & (after_4 - 1) AS after_5
    FROM (SELECT *, after_3 & (after_3 - 1) AS after_4
    FROM (SELECT *, after_2 & (after_2 - 1) AS after_3
    FROM (SELECT *, after_1 & (after_1 - 1) AS after_2
    FROM (SELECT *, ahead & (ahead - 1) AS after_1
    FROM {branches} AS branches {fence}) AS s {fence}) AS s {fence}) AS s {fence}) AS s
    {fence}) AS s {fence}) AS s {fence}) AS s
    JOIN {thresholds} AS thresholds USING (group_id)
),
reduced AS (
    SELECT prefix, CAST(sum(weight) AS {whole}) AS weight,
           CAST(items & a <> 0 AS integer) + 2 * CAST(items & b <> 0 AS integer)
           + 4 * CAST(items & c <> 0 AS integer) + 8 * CAST(items & d <> 0 AS integer)
           + 16 * CAST(items & e <> 0 AS integer) + 32 * CAST(items & f <> 0 AS integer)
           + 64 * CAST(items & g <> 0 AS integer) + 128 * CAST(items & h <> 0 AS integer) AS byte
    FROM {databases} AS databases
    JOIN letters USING (prefix)
    GROUP BY prefix, byte
),
counted AS (
    SELECT CAST(prefix AS bigint) * 256 + subset AS itemset, CAST(sum(weight) AS bigint) AS count
    FROM reduced
    JOIN {subsets} AS subsets USING (byte)
    WHERE size <= {most_added}
    GROUP BY itemset
    HAVING sum(weight) >= {lowest_count}
)
SELECT base,
       chosen | (a & -(itemset & 1)) | (b & -(itemset >> 1 & 1)) | (c & -(itemset >> 2 & 1))
       | (d & -(itemset >> 3 & 1)) | (e & -(itemset >> 4 & 1)) | (f & -(itemset >> 5 & 1))
       | (g & -(itemset >> 6 & 1)) | (h & -(itemset >> 7 & 1)) AS chosen,
       perfect, count
FROM counted
JOIN letters ON prefix = itemset >> 8
WHERE count >= min_count
