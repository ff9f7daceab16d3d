"""Listing runs, dropping a result, and publishing one that had to wait.

Each finds the result by the workspace's `out`, `schema` and `name`.
"""

from dataclasses import replace
from datetime import UTC, datetime

import pyarrow as pa

from sqlmine.engines import Database, is_url, quote, redact_password
from sqlmine.errors import InputError
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import publish
from sqlmine.store.destination import open_destination
from sqlmine.store.result import Result
from sqlmine.store.result_lock import open_result_lock, remove_file, unpublished
from sqlmine.store.run import FORMAT_VERSION, Run
from sqlmine.store.stored_result import kept_runs, reading, relations_of


def list_runs(workspace: Workspace, limit: int | None) -> pa.Table:
    options = workspace.options
    assert options.out
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")
    with reading(options.out, options.schema, workspace) as log:
        database = log.database
        if not log.exists():
            raise InputError(f"No run is recorded in {database.label}. Check --db and --schema.")
        query = f"{log.select_runs('true', options.name)} LIMIT $limit"
        runs = database.stream(query, {"limit": limit}).read_all()
        if options.name and not runs.num_rows:
            kept_runs(log, options.name)  # names the nearest
        return runs


def drop_result(workspace: Workspace) -> None:
    options = workspace.options
    assert options.out and options.name
    with open_result_lock(workspace) as lock:
        assert lock
        lock.take(options.name)
        if not lock.has_database():
            raise InputError(f"There is no DuckDB file {options.out}. Check the path.")
        with lock.open_log() as log:
            publish.drop(log, kept_runs(log, options.name), workspace)
        if not is_url(options.out):
            remove_file(unpublished(options.out, options.schema, options.name))


def publish_waiting(workspace: Workspace) -> Result:
    options = workspace.options
    assert options.out and options.name
    with open_destination(workspace) as pending:
        pending.take(options.name)
        file = unpublished(options.out, options.schema, options.name)
        if is_url(options.out) or not file.exists():
            raise InputError(
                f"No result {options.name!r} waits to be published in "
                f"{redact_password(options.out)}. Check --db and --schema; a later run may also "
                "have replaced it."
            )
        with reading(str(file), options.schema, workspace) as log:
            [run] = kept_runs(log, options.name)
            log.database.alias(relations_of(log, run, run.outline().tables))
            log.database.rebudget(shares.Copying.database)
            contents = _Unpublished(log.database, run)
            workspace.options = replace(options, keep=run.options.get("keep", options.keep))
            run = replace(run, run_id=None, store=None, status="running")
            run.started_at, run.format_version = datetime.now(UTC), FORMAT_VERSION
            pending.begin(run, contents.result_schema)
            return pending.publish_contents(contents)


class _Unpublished:
    """The contents of a result that waits in a file of its own."""

    indexable = False

    def __init__(self, database: Database, run: Run) -> None:
        self.database, columns = database, database.columns("items")
        groups = tuple(map(columns.field, run.group_columns))
        self.result_schema = replace(run.outline(), item=columns.field("item").type, groups=groups)

    def reader(self, kind: str, run_id: int, *, stored: bool) -> pa.RecordBatchReader:
        names = self.result_schema.schema(kind, stored=stored).names
        columns = (f"{run_id}::bigint" if name == "run_id" else quote(name) for name in names)
        return self.database.stream(f'SELECT {", ".join(columns)} FROM "{kind}"', batch_rows=2048)
