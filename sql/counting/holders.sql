-- Reads sqlmine_count_matches and sqlmine_count_lines. Gives a row for each itemset and basket
-- that holds it. Such a basket has exactly one line with the itemset's rarest item.
SELECT itemset_id {shown}
FROM sqlmine_count_matches AS matched
JOIN sqlmine_count_itemsets USING (itemset_id)
JOIN sqlmine_count_lines AS line ON line.code = rarest AND line.word = matched.word
WHERE (line.bits & matched.bits) <> 0
ORDER BY itemset_id, group_id, {keys};
