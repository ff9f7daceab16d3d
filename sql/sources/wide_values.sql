-- Reads a wide table once. Gives the commonest values of each column, which tell its kind.
SELECT place, cell, times
FROM (
    SELECT place, cell, count(*) AS times,
           row_number() OVER (PARTITION BY place ORDER BY count(*) DESC, cell) AS nth
    FROM (
        SELECT unnest(ARRAY[{places}]) AS place, unnest(ARRAY[{cells}]) AS cell
        FROM {relation} AS source
    ) AS cells
    GROUP BY place, cell
) AS ranked
WHERE nth <= {enough};
