-- Reads sqlmine_count_members and sqlmine_count_bitmaps.
-- Writes sqlmine_count_matches: for each itemset, the words with the baskets that hold all of it.
-- Its two rarest items are intersected first, so that the others meet only the words that are left.
CREATE TEMPORARY TABLE sqlmine_count_ranked AS
SELECT itemset_id, code,
       row_number() OVER (PARTITION BY itemset_id ORDER BY coalesce(words, 0), code) AS rarity,
       count(*) OVER (PARTITION BY itemset_id) AS size
FROM sqlmine_count_members
LEFT JOIN (SELECT code, count(*) AS words FROM sqlmine_count_bitmaps GROUP BY code) AS spread
    USING (code);

-- A single item is paired with itself.
CREATE TEMPORARY TABLE sqlmine_count_itemsets AS
SELECT itemset_id, size, min(code) FILTER (WHERE rarity = 1) AS rarest,
       min(code) FILTER (WHERE rarity = least(size, 2)) AS next_rarest
FROM sqlmine_count_ranked
GROUP BY itemset_id, size;

ANALYZE sqlmine_count_ranked;
ANALYZE sqlmine_count_itemsets;

CREATE TEMPORARY TABLE sqlmine_count_pairs AS
SELECT itemset_id, size, one.word, one.bits & other.bits AS bits
FROM sqlmine_count_itemsets
JOIN sqlmine_count_bitmaps AS one ON one.code = rarest
JOIN sqlmine_count_bitmaps AS other ON other.code = next_rarest AND other.word = one.word
WHERE (one.bits & other.bits) <> 0;

ANALYZE sqlmine_count_pairs;

CREATE TEMPORARY TABLE sqlmine_count_matches AS
SELECT itemset_id, word, bits FROM sqlmine_count_pairs WHERE size <= 2
UNION ALL
SELECT pair.itemset_id, pair.word, bit_and(pair.bits & other.bits)
FROM sqlmine_count_pairs AS pair
JOIN sqlmine_count_ranked AS member ON member.itemset_id = pair.itemset_id AND member.rarity > 2
JOIN sqlmine_count_bitmaps AS other ON other.code = member.code AND other.word = pair.word
WHERE (pair.bits & other.bits) <> 0
GROUP BY pair.itemset_id, pair.size, pair.word
HAVING count(*) = pair.size - 2;

ANALYZE sqlmine_count_matches;
