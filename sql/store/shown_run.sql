-- An expression for a view: the id of the only run of a store.
CAST({run_id} AS bigint)
