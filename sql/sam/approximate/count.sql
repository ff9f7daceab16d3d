-- Reads:  a level's cells and rows, and the items that may be inserted under each prefix.
-- Gives:  each item's exact and weighted count under each prefix.
-- Keeps:  no row is paired with the items it lacks. Every row is first counted as if it lacked the
--         item, and those that hold it then add what the insertion would have cost them.
SELECT prefix, item, max(penalty) AS penalty, sum(weighted) AS weighted,
       CAST(sum(exact) AS {whole}) AS count, CAST(sum(cells) AS bigint) AS cells
FROM (
    SELECT prefix, item, penalty, weight * {inserted} AS weighted, 0 AS exact, totals.cells
    FROM (
        SELECT prefix, factor, sum(weight) AS weight, {row_count} AS cells
        FROM {rows} AS all_rows
        GROUP BY prefix, factor
    ) AS totals
    JOIN {insertable} AS insertable USING (prefix)
    UNION ALL
    SELECT prefix, item, penalty, weight * (factor - {inserted}), exact,
           CASE WHEN penalty > 0 THEN 0 ELSE cells END
    FROM (
        SELECT held.*, coalesce(insertable.penalty, 0) AS penalty
        FROM (
            SELECT prefix, item, factor, {sums}, {row_count} AS cells
            FROM {cells} AS cells
            GROUP BY prefix, item, factor
        ) AS held
        LEFT JOIN {insertable} AS insertable USING (prefix, item)
    ) AS held
) AS parts
GROUP BY prefix, item
