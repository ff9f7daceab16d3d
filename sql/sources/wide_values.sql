-- Reads a wide table once. Gives a few distinct values of each column, which tell its kind.
SELECT place, cell
FROM (
    SELECT place, cell, row_number() OVER (PARTITION BY place ORDER BY length(cell), cell) AS nth
    FROM (
        SELECT DISTINCT place, cell
        FROM (
            SELECT unnest(ARRAY[{places}]) AS place, unnest(ARRAY[{cells}]) AS cell
            FROM {relation} AS source
        ) AS cells
    ) AS different
) AS ranked
WHERE nth <= {enough};
