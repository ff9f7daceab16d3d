-- A join condition under which NULL equals NULL. IS NOT DISTINCT FROM would allow no hash join.
ARRAY[{one}] = ARRAY[{other}]
