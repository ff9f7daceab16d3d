-- Reads:  numbered rows and, with insertions, the penalties.
-- Writes: every item of every group with its `rank`, by which the search knows it.
-- Keeps:  ranks ascend from the rarest item. The commonest have the places of a mask, from 0, and
--         all others are negative. Items that may be inserted come last, since every basket follows
--         them into their conditional databases. Repeats count here, which can only cost time.
SELECT group_id, item,
       penalty,  -- if approximate
       CAST(least({mask_bits}, count(*) OVER (PARTITION BY group_id)) - row_number() OVER (
           PARTITION BY group_id
           ORDER BY
                    penalty DESC,  -- if approximate
                    weight DESC, item DESC
       ) AS integer) AS rank
FROM (
    SELECT counted.*
         , coalesce(listed.penalty, {penalty}) AS penalty  -- if approximate
    FROM (
        SELECT group_id, item, sum(weight) AS weight FROM {numbered} AS numbered GROUP BY group_id, item
    ) AS counted
    LEFT JOIN {penalties} AS listed USING (item)  -- if approximate
    WHERE {is_item}
) AS items
