-- Writes sqlmine_runs, with a column for each field of `Run`. A run's rows are in the tables
-- sqlmine_KIND_STORE for as long as `store` is set, and the newest such run of a name is current.
CREATE TABLE {runs} (
    run_id bigint NOT NULL,
    name text NOT NULL,
    status text NOT NULL,
    started_at timestamptz NOT NULL,
    finished_at timestamptz,
    source text,
    options json,
    group_columns json,
    baskets bigint,
    min_count bigint,
    itemsets bigint,
    rules bigint,
    items bigint,
    groups bigint,
    skipped_groups bigint,
    rows_read bigint,
    null_baskets bigint,
    null_items bigint,
    repeated_items bigint,
    phase_seconds json,
    peak_memory bigint,
    error text,
    fingerprint text,
    store bigint,
    format_version integer NOT NULL
);
