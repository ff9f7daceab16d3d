"""A result that went to no database. It stays encoded until it is asked for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pyarrow as pa

from sqlmine.engines import Database, work_database
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.decode import Decoded
from sqlmine.store.queries import computed_relations
from sqlmine.store.relations import STORED_KINDS
from sqlmine.store.result import Result
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog

_RUN_ID = 1


class MemoryResult(Result):
    """A result that is decoded for each question, and queried in a private DuckDB."""

    def __init__(self, run: Run, decoded: Decoded, workspace: Workspace) -> None:
        super().__init__(run, workspace.options)
        run.run_id = _RUN_ID
        self._decoded, self._threads = decoded, workspace.threads
        if decoded.spilled:
            # Batches that did not fit in memory; they go when this result does.
            self._scratch = workspace.keep_scratch()

    def _table(self, kind: str) -> pa.Table:
        if kind not in STORED_KINDS:
            return super()._table(kind)
        return self._decoded.table(kind, _RUN_ID, self._threads)

    @contextmanager
    def _session(self, workspace: Workspace) -> Iterator[Database]:
        with work_database(workspace) as database, ExitStack() as registered:
            for kind in self.run.outline().kinds:
                if kind in STORED_KINDS:
                    rows = _Relation(self._decoded, kind)
                    registered.enter_context(database.registered(kind, rows))
            log = RunLog(database, None)
            log.create_or_migrate(workspace)
            log.add(self.run)
            run = {"run": f"SELECT * FROM {log.table}"}
            database.alias(computed_relations(database, self.run) | run)
            yield database


@dataclass
class _Relation:
    """One relation, enough like an Arrow table for DuckDB to scan it any number of times."""

    decoded: Decoded
    kind: str

    @property
    def schema(self) -> pa.Schema:
        return self.decoded.result_schema.schema(self.kind)

    def to_reader(self) -> pa.RecordBatchReader:
        return self.decoded.reader(self.kind, _RUN_ID)
