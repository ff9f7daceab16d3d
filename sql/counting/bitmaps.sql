-- Reads sqlmine_count_lines.
-- Writes sqlmine_count_bitmaps: for each wanted item, the words in which some basket holds it;
-- sqlmine_count_words: what each word's baskets share; and sqlmine_count_groups: each group's N.
-- Without --group-by there is one group, even of no baskets.
CREATE TEMPORARY TABLE sqlmine_count_bitmaps AS
SELECT code, word, bit_or(bits) AS bits
FROM sqlmine_count_lines
WHERE code IS NOT NULL
GROUP BY code, word;

CREATE TEMPORARY TABLE sqlmine_count_words AS
SELECT {groups} group_id, weight, word, bit_or(bits) AS bits
FROM sqlmine_count_lines
GROUP BY {groups} group_id, weight, word;

CREATE TEMPORARY TABLE sqlmine_count_groups AS
SELECT {groups} min(group_id) AS group_id,
       CAST(sum(CAST(weight AS BIGINT) * bit_count({bits})) AS BIGINT) AS baskets
FROM sqlmine_count_words
GROUP BY {grouping};

ANALYZE sqlmine_count_bitmaps;
ANALYZE sqlmine_count_words;
ANALYZE sqlmine_count_groups;
