-- The last rounds of branches of any levels, in one statement. Splitting a row again and again hands
-- each of its subsets to one prefix, and merging adds up their weights. A branch's items are a to h.
-- Subsets of d to h become rows, and those of a to c columns, which cost far less.
-- Reads:  the rows of those branches, and the subsets of every five bits.
-- Gives:  all frequent itemsets below the branches, as `report` does.
WITH lettered AS (
    SELECT group_id, base, chosen, perfect, items, weight, most_added,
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
    FROM {rows} AS waiting {fence}) AS s {fence}) AS s {fence}) AS s {fence}) AS s
    {fence}) AS s {fence}) AS s {fence}) AS s
),
marked AS (
    SELECT *,
           CAST(items & a <> 0 AS integer) AS has_a,
           CAST(items & b <> 0 AS integer) AS has_b,
           CAST(items & c <> 0 AS integer) AS has_c,
           CAST(items & d <> 0 AS integer) + 2 * CAST(items & e <> 0 AS integer)
           + 4 * CAST(items & f <> 0 AS integer) + 8 * CAST(items & g <> 0 AS integer)
           + 16 * CAST(items & h <> 0 AS integer) AS bits
    FROM lettered {fence}
),
counted AS (
    SELECT group_id, base, chosen, perfect, a, b, c,
           (d & -(subset & 1)) | (e & -(subset >> 1 & 1)) | (f & -(subset >> 2 & 1))
           | (g & -(subset >> 3 & 1)) | (h & -(subset >> 4 & 1)) AS added,
           CAST(ARRAY[
               sum(weight), sum(weight * has_a), sum(weight * has_b), sum(weight * has_c),
               sum(weight * has_a * has_b), sum(weight * has_a * has_c),
               sum(weight * has_b * has_c), sum(weight * has_a * has_b * has_c)
           ] AS bigint[]) AS counts
    FROM marked
    JOIN {subsets} AS subsets USING (bits)
    WHERE size <= most_added
    GROUP BY group_id, base, chosen, perfect, a, b, c, added
    HAVING sum(weight) >= {lowest_count}
)
SELECT base, chosen | added AS chosen, perfect, count
FROM (
    SELECT base, chosen, perfect, min_count, unnest(counts) AS count,
           added | unnest(ARRAY[0, a, b, c, a | b, a | c, b | c, a | b | c]) AS added
    FROM counted
    JOIN {thresholds} AS thresholds USING (group_id)
) AS listed
WHERE count >= min_count AND added <> 0
