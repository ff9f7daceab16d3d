"""Questions to a stored result: related items, exports and the report."""
