-- An expression for a view. Reads sqlmine_runs: the newest run of a store that meets a condition.
(SELECT max(run_id) FROM {runs} WHERE store = {store} AND {condition})
