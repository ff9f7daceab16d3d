"""Puts a run's rows behind the views of its name, and takes old rows away.

A store is one table for each stored kind. Each run gets its own, and the views move to it. Where
replacing a view would lock readers out, runs with the same columns share a store instead, and the
views pick the newest run that the reader's snapshot can see.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import pyarrow as pa

from sqlmine.errors import SqlmineError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.locks import alter_between_readers
from sqlmine.store.relations import SIDES, Contents, ResultSchema
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, store_name
from sqlmine.store.views import Views

_LEAST_INDEXED_ROWS = 50_000  # below this, a scan takes a few milliseconds


def publish(log: RunLog, run: Run, contents: Contents, workspace: Workspace) -> None:
    """Make `run` the current one of its name, in one transaction. The caller holds the name."""
    database, views, keep = log.database, Views(log, run.name), workspace.options.keep
    with database.transaction():
        if run.run_id is None:
            log.add(run)
        assert run.run_id is not None
        earlier, result_schema = log.stored_runs(run.name), contents.result_schema
        current = earlier[0].store if earlier else None
        changes = views.changes(current, result_schema)
        sharing = database.ddl_blocks_readers and contents.indexable and not changes
        fresh = not (sharing and _has_same_tables(log, earlier[0], result_schema))
        run.store = _new_store(log, run.run_id) if fresh else current
        for kind in result_schema.tables:
            table = log.store(run.store, kind)
            if fresh:
                database.create_table(table, result_schema.schema(kind, stored=True))
            rows = contents.reader(kind, run.run_id, stored=True)
            if (first := next(rows, None)) is not None:
                batches = _reporting(chain([first], rows), kind, workspace)
                database.insert(
                    table, pa.RecordBatchReader.from_batches(rows.schema, batches), fresh=fresh
                )

        kept, statements = [run, *earlier[:keep]], []
        # The diff views read the store of the run before, too.
        if fresh or any(each.store != run.store for each in earlier[:2]):
            before = earlier[0] if earlier and keep else None
            statements = views.showing(run, before, result_schema, changes)
        statements += views.adopting(_tables(log, kept), changes)
        _expire(log, earlier[keep:], kept, statements, workspace)
        run.finish(workspace)
        log.update(run)
    # The result is right without these. An index fails if a kept run has an item too long for it.
    with suppress(SqlmineError):
        _vacuum_and_index(log, run, fresh)


def drop(log: RunLog, runs: list[Run], workspace: Workspace) -> None:
    """Remove a name's views and the rows of all its `runs`. The caller holds the name."""
    views, name = Views(log, runs[0].name), runs[0].name
    with log.database.transaction():
        kinds = views.existing(runs[0].store)
        for kind in kinds:
            views.refuse_breaking(kind, "This would drop", "keep the result")
        _expire(log, runs, [], [f"DROP VIEW {log.view(name, kind)}" for kind in kinds], workspace)


def _has_same_tables(log: RunLog, current: Run, result_schema: ResultSchema) -> bool:
    """False for a store of other relations, or of an older format."""
    wanted = {
        store_name(current.store, kind): len(result_schema.schema(kind, stored=True))
        for kind in result_schema.tables
    }
    found = {name: len(entry.columns) for name, entry in log.catalog([*wanted]).items()}
    return wanted == found and current.outline().optional == result_schema.optional


def _new_store(log: RunLog, run_id: int) -> int:
    if log.database.ddl_blocks_readers:
        return run_id  # which sql/store/current_rows.postgres.sql relies on
    # Unlike that of any other schema or file, since DuckDB 1.0 and 1.1 look for the table of a
    # view in the reader's schema first.
    return 10**14 + secrets.randbelow(9 * 10**14)


def _tables(log: RunLog, runs: list[Run]) -> list[str]:
    """Of these runs' stores. An older store may lack some."""
    return sorted({log.store(run.store, kind) for run in runs for kind in run.outline().tables})


def _expire(
    log: RunLog, expired: list[Run], kept: list[Run], first: list[str], workspace: Workspace
) -> None:
    """Run the `first` statements, and then remove the rows of the expired runs."""
    database, in_use = log.database, {run.store for run in kept}
    unused = _tables(log, [run for run in expired if run.store not in in_use])
    drops = [f"DROP TABLE IF EXISTS {table}" for table in unused]
    alter_between_readers(database, first + drops, workspace)
    for run in expired:
        own_rows = f"WHERE run_id = {run.run_id}"
        database.execute(f"UPDATE {log.table} SET store = NULL {own_rows}")
        if run.store in in_use:
            for table in log.catalog(
                [store_name(run.store, kind) for kind in run.outline().tables]
            ):
                database.execute(f"DELETE FROM {log.qualified(table)} {own_rows}")


def _vacuum_and_index(log: RunLog, run: Run, fresh: bool) -> None:
    """A store's first indexes are built after its rows are in, which is quicker."""
    database = log.database
    tables = ", ".join(_tables(log, [run]))
    database.execute(database.sql("store/vacuum", tables=tables, fresh=fresh))
    for kind in SIDES:
        if (getattr(run, kind) or 0) >= _LEAST_INDEXED_ROWS:
            names = {"name": store_name(run.store, kind), "table": log.store(run.store, kind)}
            database.execute(database.sql(f"store/index_{kind}", **names))


def _reporting(
    batches: Iterable[pa.RecordBatch], kind: str, workspace: Workspace
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch
        if kind in ("itemsets", "rules"):
            workspace.progress.advance(batch.num_rows)
