-- Settings for joins and aggregates over temporary tables whose order means nothing.
SET preserve_insertion_order = false;
SET asof_loop_join_threshold = 0;
-- It would group millions of rows that are all different, ahead of a join that drops most.
SET disabled_optimizers = 'partial_aggregate_pushdown';
