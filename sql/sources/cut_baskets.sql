-- Reads a source. Gives one row if a basket key lies both in the NULL group and in another. A key
-- in two named groups shows that each group numbers its baskets anew, which is no fault.
SELECT 1 FROM (
    SELECT count(DISTINCT {group}) AS named FROM {relation} AS source
    WHERE ({keys}) IN (SELECT {keys} FROM {relation} AS source WHERE {group} IS NULL)
    GROUP BY {keys}
) AS baskets
HAVING max(named) = 1;
