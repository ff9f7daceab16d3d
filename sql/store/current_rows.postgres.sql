-- The body of a public view. Reads, from a table that several runs share, the newest run that the
-- reader's snapshot knows. A snapshot older than the table knows none, and gets the first, whose
-- id names the store and whose rows were loaded frozen, so that it never sees an empty result.
SELECT *
FROM {table}
WHERE run_id = (SELECT coalesce(max(run_id), {store}) FROM {runs} WHERE store = {store});
