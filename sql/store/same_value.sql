-- A join condition under which NULL equals NULL.
{one} IS NOT DISTINCT FROM {other}
