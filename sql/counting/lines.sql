-- Reads the coded lines, and so the source, once.
-- Writes sqlmine_count_lines: a row for each wanted item of a basket, and one with a NULL code if
-- the basket has anything else or nothing, so that every basket counts towards N.
-- Each basket gets one bit of a 62-bit word. A word's baskets share their group and weight,
-- because each new run of those moves on to a fresh word.
CREATE TEMPORARY TABLE sqlmine_count_lines AS
WITH coded AS (
    SELECT DISTINCT * FROM ({coded}) AS coded
), numbered AS (
    SELECT *, {group_id} AS group_id, {run} AS run, {basket} AS basket FROM coded
)
SELECT {groups} {keys}, weight, code, group_id,
       CAST((basket - basket % 62) / 62 AS BIGINT) + run AS word,
       CAST(1 AS BIGINT) << CAST(basket % 62 AS INTEGER) AS bits
FROM numbered;

ANALYZE sqlmine_count_lines;
