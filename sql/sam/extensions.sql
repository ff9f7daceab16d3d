-- Reads:  the counts of a level, its prefixes and the groups' thresholds.
-- Writes: the items that are frequent under each prefix.
-- Keeps:  a `perfect` item is in every basket that holds the prefix. A `passed` item comes before
--         the prefix's last item: it extends nothing, but can show that the prefix is not closed
--         or not maximal. An item that is neither is ahead.
SELECT prefix, item, counts.count, counts.cells,
       counts.weighted, counts.penalty,  -- if approximate
       item < prefixes.lead AS passed,
       counts.weighted >= prefixes.weighted * (1 - 1e-13) AND  -- if approximate
       counts.count = prefixes.count AS perfect
FROM {counts} AS counts
JOIN {prefixes} AS prefixes USING (prefix)
JOIN {thresholds} AS thresholds USING (group_id)
WHERE counts.count >= min_count
  AND counts.weighted >= min_weighted  -- if approximate
  -- Rows in the list form still hold the items that are behind the search.
  AND item <> lead  -- if in_lists and condensed
  AND item > lead  -- if in_lists and not condensed
  AND (parent, item) IN (SELECT prefix, item FROM {inherited} AS inherited)  -- if in_lists
