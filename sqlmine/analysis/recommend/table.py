"""The table of `recommend --into`. A comment on it tells that sqlmine may replace it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa

from sqlmine.engines import literal
from sqlmine.errors import InputError
from sqlmine.options.values import checked, text
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.relations import name_parts
from sqlmine.store import Result
from sqlmine.store.result_lock import open_result_lock
from sqlmine.store.run_log import RunLog

_MARK = "Written by sqlmine recommend, which replaces its rows."


class OutputTable:
    def __init__(self, given: str, result: Result, workspace: Workspace) -> None:
        parts = name_parts(checked("into", given, text))
        if not result.address:
            raise InputError(
                f"--into writes beside a stored result, and {result.name!r} is in no database. "
                "Pass a file as --out."
            )
        if not 1 <= len(parts) <= 2 or parts[-1].lower().startswith("sqlmine_"):
            raise InputError("--into takes TABLE or SCHEMA.TABLE, not starting with sqlmine_.")
        *_, schema, self._name = result.schema, *parts
        self._mined_from = result.run.source or ""
        self._workspace = workspace.with_options(
            replace(workspace.options, db=None, out=result.address, schema=schema)
        )

    def check(self, source: object) -> None:
        """Refuse now what `replace` would refuse, and a table that these rows come from."""
        with self._log() as log:
            queries = f"{source} {self._mined_from.partition(': ')[2]}"
            if self._exists(log) and re.search(rf"(?i)\b{re.escape(self._name)}\b", queries):
                raise InputError(
                    f"The table {self._name} is an input, and would be lost. Pass another --into."
                )

    def replace(self, rows: Spool) -> None:
        """Readers see the old rows or the new. With the same columns, grants and views last."""
        self._workspace.phase("writing")
        with self._log() as log, (database := log.database).transaction():
            table, exists = log.qualified(self._name), self._exists(log)

            def columns(schema: pa.Schema) -> list[tuple[str, str]]:
                return [(field.name, database.type_name(field.type)) for field in schema]

            if exists and columns(database.columns(table)) == columns(rows.schema):
                database.execute(f"DELETE FROM {table}")
            else:
                database.execute(f"DROP TABLE {table}" if exists else "")
                database.create_table(table, rows.schema)
                database.execute(f"COMMENT ON TABLE {table} IS {literal(_MARK)}")
            database.insert(table, pa.RecordBatchReader.from_batches(rows.schema, rows))

    @contextmanager
    def _log(self) -> Iterator[RunLog]:
        with open_result_lock(self._workspace) as lock:
            assert lock
            lock.take(f"table {self._name}")
            with lock.open_log() as log:
                yield log

    def _exists(self, log: RunLog) -> bool:
        database, name = log.database, self._name
        if database.longest_name and len(name.encode()) > database.longest_name:
            raise InputError(
                f"--into takes at most {database.longest_name} bytes here. Shorten it."
            )
        if not log.catalog([name]):
            return False
        values = {"schema": log.schema, "name": name, "table": log.qualified(name)}
        if database.fetch(database.sql("analysis/recommend/comment"), values) != [(_MARK,)]:
            raise InputError(
                f"{database.label} has a relation {name} that sqlmine recommend did not create. "
                "Pass another --into."
            )
        return True
