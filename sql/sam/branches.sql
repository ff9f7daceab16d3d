-- Reads:  a level's prefixes and their extensions.
-- Writes: the prefixes, numbered from 0, with their perfect extensions and what is left to search.
-- Keeps:  `reach` is the size of a prefix with all its perfect extensions. A prefix that has a
--         passed item in all its baskets is left out: nothing that starts with it is closed.
SELECT row_number() OVER () - 1 AS id, *,
       items_ahead > 0 AND reach + items_ahead >= {min_size}
       AND reach < {max_size}  -- if condensed
       AS grows
FROM (
    SELECT prefix, group_id, count, chosen,
           weighted,  -- if approximate
           array_cat(perfect, perfect_items) AS perfect,  -- if in_lists
           base, perfect | coalesce(perfect_bits, 0) AS perfect, ahead, passed,  -- if not in_lists
           reach + coalesce(items_perfect, 0) AS reach,
           coalesce(items_ahead, 0) AS items_ahead,
           coalesce(items_left, 0) AS items_left,
           rare_left,  -- if in_lists
           coalesce(cells, 0) AS cells
    FROM {prefixes} AS prefixes
    LEFT JOIN (
        SELECT prefix,
               array_agg(item) FILTER (WHERE perfect) AS perfect_items,  -- if in_lists
               bit_or(CASE WHEN perfect THEN item END) AS perfect_bits,  -- if not in_lists
               bit_or(CASE WHEN perfect OR passed THEN 0 ELSE item END) AS ahead,  -- if not in_lists
               bit_or(CASE WHEN passed THEN item ELSE 0 END) AS passed,  -- if not in_lists
               bool_or(perfect AND passed) AS absorbed,  -- if condensed
               count(CASE WHEN perfect THEN 1 END) AS items_perfect,
               count(CASE WHEN NOT (perfect OR passed) THEN 1 END) AS items_ahead,
               count(CASE WHEN NOT perfect THEN 1 END) AS items_left,
               count(CASE WHEN NOT perfect AND item < 0 THEN 1 END) AS rare_left,  -- if in_lists
               CAST(sum(CASE WHEN NOT perfect THEN cells END) AS bigint) AS cells
        FROM {extensions} AS extensions
        GROUP BY prefix
    ) AS summary USING (prefix)
    WHERE absorbed IS NOT TRUE  -- if condensed
) AS branches
