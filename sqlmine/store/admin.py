"""Listing runs, dropping a result, and publishing one that had to wait.

Each finds the result by the workspace's `out`, `schema` and `name`.
"""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

import pyarrow as pa

from sqlmine.engines import Database, is_url, redact_password
from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import publish
from sqlmine.store.destination import open_destination
from sqlmine.store.relations import GONE_KINDS, ResultSchema
from sqlmine.store.result import Result
from sqlmine.store.result_lock import open_result_lock, remove_file, unpublished
from sqlmine.store.stored_result import kept_runs, reading, relations_of


def list_runs(workspace: Workspace, limit: int | None) -> pa.Table:
    options = workspace.options
    assert options.out
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")
    with reading(options.out, options.schema, workspace) as schema:
        database = schema.database
        if not schema.has_runs():
            raise InputError(f"No run is recorded in {database.label}. Check --db and --schema.")
        values = {"name": options.name, "limit": limit}
        runs = database.stream(f"{schema.select_runs()} LIMIT $limit", values).read_all()
        if options.name and not runs.num_rows:
            kept_runs(schema, options.name)  # names the nearest
        return runs


def drop_result(workspace: Workspace) -> None:
    options = workspace.options
    assert options.out and options.name
    with open_result_lock(workspace) as lock:
        assert lock
        lock.take(options.name)
        with lock.schema() as schema:
            if not schema:
                raise InputError(f"There is no DuckDB file {options.out}. Check the path.")
            publish.drop(schema, kept_runs(schema, options.name), workspace)
        if not is_url(options.out):
            remove_file(unpublished(options.out, options.schema, options.name))


def publish_waiting(workspace: Workspace) -> Result:
    options = workspace.options
    assert options.out and options.name
    with open_destination(workspace) as destination:
        destination.take(options.name)
        file = unpublished(options.out, options.schema, options.name)
        if is_url(options.out) or not file.exists():
            raise InputError(
                f"No result {options.name!r} waits to be published in "
                f"{redact_password(options.out)}. Check --db and --schema; a later run may also "
                "have replaced it."
            )
        with reading(str(file), options.schema, workspace) as schema:
            [run] = kept_runs(schema, options.name)
            gone = {kind: schema.stored_rows(run, kind) for kind in GONE_KINDS}
            schema.database.alias(relations_of(schema, run) | gone)
            schema.database.rebudget(0.4)  # the rest is for the file that it goes to
            contents = _Waiting(schema.database, _shape(schema.database, run.group_columns))
            workspace.options = replace(options, keep=run.options.get("keep", options.keep))
            run = replace(
                run, run_id=None, store=None, status="running", started_at=datetime.now(UTC)
            )
            return destination.claim_for(run, contents.shape).publish_contents(contents)


@dataclass
class _Waiting:
    database: Database
    shape: ResultSchema
    indexable = False

    def reader(self, kind: str, run_id: int) -> pa.RecordBatchReader:
        query = f'SELECT * REPLACE ({run_id}::bigint AS run_id) FROM "{kind}"'
        return self.database.stream(query, batch_rows=2048)


def _shape(database: Database, group_columns: list[str]) -> ResultSchema:
    columns = database.columns("items")
    groups = tuple(map(columns.field, group_columns))
    approximate = columns.names[-1] == "weighted_count"
    return ResultSchema(columns.field("item").type, groups, approximate)
