-- Reads:  the growing branches of a mask level.
-- Gives:  the subsets and cells of those with few items ahead; and the cells and bits of the others.
SELECT sum(CASE WHEN items_ahead <= {few} THEN (1 << CAST(items_ahead AS integer)) + cells END),
       sum(CASE WHEN items_ahead > {few} THEN cells END),
       bit_or(CASE WHEN items_ahead > {few} THEN ahead | passed END)
FROM {branches} AS branches
