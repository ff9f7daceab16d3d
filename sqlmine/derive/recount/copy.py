"""A second look at a source, which may be a pipe or a table that changes meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.engines import work_database
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Query, Source
from sqlmine.sources.batches import decode_dictionaries

_FROZEN = "SELECT * FROM sqlmine_frozen"


def stays_in_database(source: Source, workspace: Workspace) -> bool:
    """Whether the miner will use the source's query, and not its batches."""
    return source.query is not None and workspace.options.algorithm == "sam"


def frozen(source: Source) -> Source:
    """The source with a query that gives the same rows each time. They stay in its database."""
    assert source.query
    if source.query.frozen:
        return source
    database = source.query.database
    freeze = database.sql("changes/freeze", source=source.query.sql, row_number=source.row_number)
    database.execute(freeze, source.query.values)
    rows = f"SELECT {', '.join(source.schema.names)} FROM sqlmine_frozen"
    return replace(source, query=Query(database, rows, {}, frozen=True))


class Copy:
    """Give `source` to the miner. Once it has read, `rows` has all that it read."""

    def __init__(self, source: Source, workspace: Workspace) -> None:
        self._original, self._workspace = source, workspace
        self._spool: Spool | None = None
        if stays_in_database(source, workspace):
            workspace.phase("reading")
            self.source = frozen(source)
        else:
            self._spool = Spool(source.schema, workspace.scratch, workspace.budget() // 32)
            self.source = replace(source, batches=self._passing)

    @contextmanager
    def rows(self) -> Iterator[Query]:
        """The source's columns, with a basket key even if it had none. Scan it at will."""
        if self._spool is None:
            assert self.source.query
            yield Query(self.source.query.database, _FROZEN, {})
            return
        replay = _Replay(self._spool, numbered=not self.source.basket_names)
        with (
            work_database(self._workspace) as database,
            database.registered("sqlmine_frozen", replay),
        ):
            yield Query(database, _FROZEN, {})

    def discard(self) -> None:
        if self._spool is not None:
            self._spool.clear()

    def _passing(self) -> Iterator[pa.RecordBatch]:
        assert self._spool is not None
        for batch in self._original.batches():
            self._spool.append(batch)
            yield batch


class _Replay:
    """Looks enough like a table for DuckDB to scan it more than once."""

    def __init__(self, spool: Spool, numbered: bool) -> None:
        self._spool, self._numbered = spool, numbered
        key = [pa.field("basket_0", pa.int64())] if numbered else []
        self.schema = pa.schema([*spool.schema, *key])

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self._batches())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        done = 0
        for batch in decode_dictionaries(self._spool, self._spool.schema):
            columns = batch.columns
            if self._numbered:
                columns.append(to_arrow(np.arange(done, done + len(batch))))
                done += len(batch)
            yield pa.record_batch(columns, schema=self.schema)
