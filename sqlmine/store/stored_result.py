"""A result that is published in a database."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import pyarrow as pa

from sqlmine.engines import Database, adapter_for, connect, is_url, quote, redact_password
from sqlmine.errors import BusyError, InputError, did_you_mean
from sqlmine.options import Options
from sqlmine.options.keywords import DEFAULT_DATABASE
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import locks
from sqlmine.store.queries import nulls, select_relation, with_measures
from sqlmine.store.relations import STORED_KINDS, ResultSchema
from sqlmine.store.result import Result
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, store_name, view_name


def open_result(
    name: str,
    db: str | os.PathLike[str] = DEFAULT_DATABASE,
    schema: str | None = None,
    *,
    run_id: int | None = None,
) -> Result:
    """The stored result `name`: its current run, or with `run_id` one that --keep has kept."""
    options = Options.parse({"name": name, "db": db, "schema": schema}, needs_threshold=False)
    assert options.db
    with Workspace(options) as workspace, reading(options.db, schema, workspace) as log:
        runs = kept_runs(log, name)
    for run in runs:
        if run_id in (None, run.run_id):
            return StoredResult(run, options.db, options)
    kept = ", ".join(str(run.run_id) for run in runs)
    raise InputError(f"Run {run_id} of {name!r} is not stored. The runs that are: {kept}.")


@contextmanager
def reading(location: str, schema: str | None, workspace: Workspace) -> Iterator[RunLog]:
    """The run log of a schema, on a connection that sees one moment of it."""
    attempt = partial(connect, location, workspace, read_only=True)
    try:
        database = attempt()
    except BusyError:
        with ExitStack() as turn:
            with suppress(InputError):  # a reader need not be able to write in the folder
                turn.enter_context(locks.file_turn(location, workspace))
            database = locks.retry_while_busy(attempt, workspace, locks.READER_SECONDS)
    with database, database.transaction(snapshot=True):
        yield RunLog(database, schema)


def kept_runs(log: RunLog, name: str) -> list[Run]:
    """The stored runs of a name that must exist, newest first."""
    if runs := log.stored_runs(name):
        return runs
    names = sorted({run.name for run in log.stored_runs()})
    others = f" It has {', '.join(names[:20])}." if names else ""
    raise InputError(
        f"There is no result {name!r} in {log.database.label}."
        f"{did_you_mean(name, names) or others} Check the name, --db and --schema."
    )


class StoredResult(Result):
    """One stored run, which stays readable for as long as --keep keeps it."""

    address: str

    def __init__(self, run: Run, location: str, options: Options) -> None:
        super().__init__(run, options)
        self.location = redact_password(location)
        self.address = location if is_url(location) else str(Path(location).expanduser().resolve())
        self._adapter, self.schema = adapter_for(location), options.schema

    def relation(self, kind: str) -> str:
        view = view_name(self.name, kind, self._adapter.longest_name)
        return self._adapter.name_for_people(self.address, self.schema, view)

    @contextmanager
    def _session(self, workspace: Workspace) -> Iterator[Database]:
        with reading(self.address, self.schema, workspace) as log:
            log.database.alias(relations_of(log, self.run, self.run.outline().kinds))
            yield log.database


def relations_of(log: RunLog, run: Run, kinds: Iterable[str]) -> dict[str, str]:
    """A SELECT for each of these relations of a kept run, and for its row of sqlmine_runs."""
    kept = [each.started_at for each in kept_runs(log, run.name)]
    if run.started_at not in kept or run.store is None:
        raise InputError(
            f"Later runs have replaced run {run.run_id} of {run.name!r}. Open the result again."
        )
    # The current run is read through its views, which are what readers are granted.
    database, outline = log.database, run.outline()
    shown = outline.kinds if run.started_at == kept[0] else ()
    views = {kind: log.view_name(run.name, kind) for kind in shown}
    tables = {kind: store_name(run.store, kind) for kind in outline.tables}
    found = log.catalog([*views.values(), *tables.values()])
    relations = {"run": log.select_runs(f"run_id = {run.run_id}")}
    for kind in kinds:
        view = found.get(views.get(kind, ""))
        if view and (view.reads(run.store) or kind not in outline.optional):
            rows = f"SELECT * FROM {log.view(run.name, kind)}"
            relations[kind] = _with_later_columns(database, kind, outline, rows, view.columns)
        elif kind not in STORED_KINDS:
            relations[kind] = select_relation(database, kind, outline, relations.__getitem__)
        elif table := found.get(tables[kind]):
            rows = log.stored_rows(run, kind)
            relations[kind] = _with_later_columns(database, kind, outline, rows, table.columns)
        elif getattr(run, kind, None):  # its table is lost, which reading it will tell
            relations[kind] = log.stored_rows(run, kind)
        else:
            relations[kind] = _no_rows(database, kind, outline, relations["itemsets"])
    return relations


def _with_later_columns(
    database: Database, kind: str, outline: ResultSchema, rows: str, present: list[str]
) -> str:
    columns = ResultSchema(pa.string(), (), False).schema(kind, stored=True)
    if later := [column for column in columns if column.name not in present]:
        rows = f"SELECT *, {nulls(database, later)} FROM ({rows}) AS stored"
    if kind == "rules" and not set(outline.measures) <= set(present):
        return with_measures(database, outline, rows)
    return rows


def _no_rows(database: Database, kind: str, outline: ResultSchema, itemsets: str) -> str:
    """An empty relation, whose items and groups have the types of those of the itemsets."""
    like_items = {pa.null(): "items[1]", pa.list_(pa.null()): "items"}
    columns = (
        quote(column.name)
        if column in outline.groups
        else f"{like_items[column.type]} AS {quote(column.name)}"
        if column.type in like_items
        else nulls(database, [column])
        for column in outline.schema(kind)
    )
    return f"SELECT {', '.join(columns)} FROM ({itemsets}) AS itemsets WHERE false"
