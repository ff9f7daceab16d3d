-- Reads the source, once, and sqlmine_count_items.
-- Writes sqlmine_count_lines: a row for each wanted item of a basket, and one with a NULL code if
-- the basket has anything else or nothing, so that every basket counts towards N.
-- Each basket gets one bit of a 62-bit word. A word's baskets share their group and weight,
-- because each new run of those moves on to a fresh word.
CREATE TEMPORARY TABLE sqlmine_count_lines AS
WITH keyed AS (
    SELECT {row_number} source.* FROM ({source}) AS source
), flat AS (
    SELECT {groups} {keys}, {weight} AS weight, {item} AS item FROM keyed WHERE {has_key}
), coded AS (
    SELECT DISTINCT {groups} {keys}, weight, wanted.code
    FROM flat
    LEFT JOIN sqlmine_count_items AS wanted ON wanted.item = CAST(flat.item AS {item_type})
), numbered AS (
    SELECT *, {group_id} AS group_id, {run} AS run, {basket} AS basket FROM coded
)
SELECT {groups} {keys}, weight, code, group_id,
       CAST((basket - basket % 62) / 62 AS BIGINT) + run AS word,
       CAST(1 AS BIGINT) << CAST(basket % 62 AS INTEGER) AS bits
FROM numbered;

ANALYZE sqlmine_count_lines;
