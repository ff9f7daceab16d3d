"""A result that went to no database. It stays encoded until it is asked for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pyarrow as pa

from sqlmine.engines import Database, work_database
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.decode import Decoded
from sqlmine.store.relations import KINDS
from sqlmine.store.result import Result
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog

_RUN_ID = 1


class MemoryResult(Result):
    def __init__(self, run: Run, decoded: Decoded, workspace: Workspace) -> None:
        super().__init__(run, workspace.options)
        run.run_id = _RUN_ID
        self._decoded, self._threads = decoded, workspace.threads
        if decoded.spilled:
            # Batches that did not fit in memory; they go when this result does.
            self._scratch = workspace.keep_scratch()

    def _table(self, kind: str) -> pa.Table:
        return self._decoded.table(kind, _RUN_ID, self._threads)

    @contextmanager
    def _session(self, workspace: Workspace) -> Iterator[Database]:
        with work_database(workspace) as database, ExitStack() as registered:
            for kind in KINDS:
                registered.enter_context(database.registered(kind, _Relation(self._decoded, kind)))
            schema = RunLog(database, None)
            database.execute(database.sql("store/create_runs", runs=schema.runs_table))
            schema.add(self.run)
            database.alias({"run": f"SELECT * FROM {schema.runs_table}"})
            yield database


@dataclass
class _Relation:
    """Looks enough like an Arrow table for DuckDB to scan it any number of times."""

    decoded: Decoded
    kind: str

    @property
    def schema(self) -> pa.Schema:
        return self.decoded.shape.schema(self.kind)

    def to_reader(self) -> pa.RecordBatchReader:
        return self.decoded.reader(self.kind, _RUN_ID)
