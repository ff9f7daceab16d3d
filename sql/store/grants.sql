-- Gives no statements: DuckDB has no grants for a view to lose.
SELECT NULL WHERE false;
