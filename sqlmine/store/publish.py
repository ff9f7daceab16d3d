"""Puts a run's rows behind the views of its name, and takes old rows away.

A store is one table for each stored kind. On DuckDB each run gets its own, and the views move to
it. On PostgreSQL that would lock readers out, so runs of one shape share a store, and the views
pick the newest run that the reader's snapshot can see.
"""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from sqlmine.errors import SqlmineError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.relations import STORED_KINDS, Contents
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, store_name
from sqlmine.store.views import Views

_LEAST_INDEXED_ROWS = 50_000  # below this, a scan takes a few milliseconds


def publish(schema: RunLog, run: Run, contents: Contents, workspace: Workspace) -> None:
    """Make `run` the current one of its name, in one transaction. The caller holds the name."""
    database, views = schema.database, Views(schema, run.name)
    on_postgres = database.dialect == "postgres"
    with database.transaction():
        if run.run_id is None:
            schema.create()
            schema.add(run)
        assert run.run_id is not None
        earlier = schema.kept(run.name)
        current = earlier[0].store if earlier else None
        changes = views.changes(current, contents.shape)
        fresh = current is None or bool(changes) or not (on_postgres and contents.indexable)
        store = run.store = current if current and not fresh else run.run_id
        for kind in STORED_KINDS:
            table = schema.store(store, kind)
            if fresh:
                database.create_table(table, contents.shape.schema(kind))
            rows = contents.reader(kind, run.run_id)
            database.insert(table, _reporting(rows, kind, workspace), fresh=fresh)
        keep = workspace.options.keep
        drops = _expire(schema, earlier[keep:], [run, *earlier[:keep]])
        # The diff views read the store of the run before, too.
        moved = fresh or any(each.store != store for each in earlier[:2])
        before = earlier[0] if earlier and keep else None
        moves = views.showing(run, before, contents.shape, changes) if moved else []
        views.alter(moves + drops, workspace)
        run.finish(workspace)
        schema.update(run)
    if on_postgres:
        # The result is published by now, and right without these.
        with suppress(SqlmineError):
            tables = ", ".join(schema.store(store, kind) for kind in STORED_KINDS)
            database.execute(f"{'ANALYZE' if fresh else 'VACUUM (ANALYZE)'} {tables}")
            _index(schema, store, run)  # fails if a kept run has an item too long for it


def drop(schema: RunLog, runs: list[Run], workspace: Workspace) -> None:
    """Remove a name's views and the rows of all its `runs`. The caller holds the name."""
    views, name = Views(schema, runs[0].name), runs[0].name
    with schema.database.transaction():
        kinds = views.ours(runs[0].store)
        for kind in kinds:
            views.refuse_breaking(kind, "This would drop", "keep the result")
        drops = [f"DROP VIEW {schema.view(name, kind)}" for kind in kinds]
        views.alter(drops + _expire(schema, runs, []), workspace)


def _expire(schema: RunLog, expired: list[Run], kept: list[Run]) -> list[str]:
    """Forget runs. Returns the statements that drop the stores which this leaves empty."""
    database, in_use = schema.database, {run.store for run in kept}
    drops = set()
    for run in expired:
        assert run.store is not None
        values = {"run_id": run.run_id}
        database.execute(database.sql("store/forget_run", runs=schema.runs_table), values)
        for table in (schema.store(run.store, kind) for kind in STORED_KINDS):
            if run.store in in_use:
                database.execute(f"DELETE FROM {table} WHERE run_id = $run_id", values)
            else:
                drops.add(f"DROP TABLE IF EXISTS {table}")
    return sorted(drops)


def _index(schema: RunLog, store: int, run: Run) -> None:
    """A store's first indexes are built after its rows are in, which is quicker."""
    for kind, rows in [("itemsets", run.itemsets), ("rules", run.rules)]:
        if (rows or 0) >= _LEAST_INDEXED_ROWS:
            names = {"name": store_name(store, kind), "table": schema.store(store, kind)}
            schema.database.execute(schema.database.sql(f"store/index_{kind}", **names))


def _reporting(rows: pa.RecordBatchReader, kind: str, workspace: Workspace) -> pa.RecordBatchReader:
    def batches() -> Iterator[pa.RecordBatch]:
        for batch in rows:
            yield batch
            if kind in ("itemsets", "rules"):
                workspace.progress.advance(batch.num_rows)

    return pa.RecordBatchReader.from_batches(rows.schema, batches())
