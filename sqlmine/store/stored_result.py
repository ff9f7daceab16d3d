"""A result that is published in a database."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlmine.engines import Database, connect, is_url, quote, redact_password
from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.locks import retry_while_busy
from sqlmine.store.relations import KINDS
from sqlmine.store.result import Result
from sqlmine.store.result_lock import BRIEFLY
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog, view_name
from sqlmine.store.views import as_kind, stored_kind

DEFAULT_DATABASE = "results.duckdb"
# Most of the words that SQL reserves are too odd for a schema; these are not.
_RESERVED = {
    "all",
    "analyze",
    "case",
    "check",
    "default",
    "group",
    "order",
    "select",
    "table",
    "user",
}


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
    with Workspace(options) as workspace, reading(options.db, schema, workspace) as found:
        runs = kept_runs(found, name)
    for run in runs:
        if run_id in (None, run.run_id):
            return StoredResult(run, options.db, schema, options)
    kept = ", ".join(str(run.run_id) for run in runs)
    raise InputError(f"Run {run_id} of {name!r} is not stored. The runs that are: {kept}.")


@contextmanager
def reading(location: str, schema: str | None, workspace: Workspace) -> Iterator[RunLog]:
    """A schema as it is at one moment."""
    database = retry_while_busy(
        lambda: connect(location, workspace, read_only=True), workspace, BRIEFLY
    )
    with database, database.transaction(snapshot=True):
        yield RunLog(database, schema)


def kept_runs(schema: RunLog, name: str) -> list[Run]:
    """The stored runs of a name that must exist, newest first."""
    names: list[str] = []
    if schema.has_runs():
        if runs := schema.kept(name):
            return runs
        names = sorted({run.name for run in schema.kept()})
    others = f" It has {', '.join(names[:20])}." if names else ""
    raise InputError(
        f"There is no result {name!r} in {schema.database.label}."
        f"{did_you_mean(name, names) or others} Check the name, --db and --schema."
    )


class StoredResult(Result):
    """It keeps to its own run, which stays readable for as long as --keep keeps it."""

    def __init__(self, run: Run, location: str, schema: str | None, options: Options) -> None:
        super().__init__(run, options)
        self.location = redact_password(location)
        self.dialect = "postgres" if is_url(location) else "duckdb"
        self._address = location if is_url(location) else str(Path(location).expanduser().resolve())
        self._schema = schema

    def relation(self, kind: str) -> str:
        parts = [*filter(None, [self._schema]), view_name(self.name, kind, self.dialect)]
        catalog = Path(self._address).name.partition(".")[0]
        if self.dialect == "duckdb" and catalog.lower() == (self._schema or "").lower():
            parts.insert(0, catalog)  # or DuckDB finds the name ambiguous
        return ".".join(
            part
            if re.fullmatch(r"[a-z_][a-z0-9_]*", part) and part not in _RESERVED
            else quote(part)
            for part in parts
        )

    @contextmanager
    def _session(self, workspace: Workspace) -> Iterator[Database]:
        with reading(self._address, self._schema, workspace) as schema:
            schema.database.alias(relations_of(schema, self.run))
            yield schema.database


def relations_of(schema: RunLog, run: Run) -> dict[str, str]:
    """A SELECT for each relation of a kept run, and for its row of sqlmine_runs."""
    kept = [each.started_at for each in kept_runs(schema, run.name)]
    if run.started_at not in kept or run.store is None:
        raise InputError(
            f"Later runs have replaced run {run.run_id} of {run.name!r}. Open the result again."
        )
    relations = {"run": f"SELECT * FROM {schema.runs_table} WHERE run_id = {run.run_id}"}
    for kind in KINDS:
        if run.started_at == kept[0]:  # through the views, which are what readers are granted
            relations[kind] = f"SELECT * FROM {schema.view(run.name, kind)}"
        else:
            relations[kind] = as_kind(schema, kind, schema.stored_rows(run, stored_kind(kind)))
    return relations
