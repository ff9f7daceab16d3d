"""The adapter for DuckDB."""
