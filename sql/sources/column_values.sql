-- Reads a table whose columns hold items, once. Gives the values of each column that tell its
-- kind: words before numbers, and the commonest first.
SELECT place, cell, times
FROM (
    SELECT place, cell, count(*) AS times,
           row_number() OVER (
               PARTITION BY place ORDER BY (cell ~ {number}) IS TRUE, count(*) DESC, cell
           ) AS nth
    FROM (
        SELECT unnest(ARRAY[{places}]) AS place, unnest(ARRAY[{cells}]) AS cell
        FROM {relation} AS source
    ) AS cells
    GROUP BY place, cell
) AS ranked
WHERE nth <= {enough};
