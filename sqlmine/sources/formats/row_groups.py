"""Reads local and remote Parquet a few megabytes at a time, whatever its row groups hold."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sqlmine.errors import InputError, SqlmineError
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import BATCH_BYTES, constant, size_of
from sqlmine.sources.items import is_text
from sqlmine.sources.object_store import fetched, unreachable
from sqlmine.sources.source import Reading
lazy from sqlmine.sources.transforms.pruning import Pruner
lazy from sqlmine.sources.transforms.where import Where

_FIRST_ROWS = 64  # of a file, which show how large its rows are
_FOOTER_GUESS = 4096  # Arrow's own is 64 KB, which may be the whole file
_AHEAD = 6  # remote row groups
_FETCH_SHARE = 1 / 96  # of the memory limit, for each of those
_LARGEST_FETCH = 32 * MIB
_SETTINGS = {
    "page_checksum_verification": True,
    "coerce_int96_timestamp_unit": "us",  # nanoseconds would wrap round after the year 2262
}


class Range(NamedTuple):
    """Bounds on a column's values in a file or a row group. None is no bound."""

    low: Any
    high: Any
    complete: bool = False  # no value is NULL


@dataclass(frozen=True, eq=False)
class DataFile:
    """One Parquet file of a table."""

    label: str
    open: Callable[[], pa.NativeFile]
    remote: bool = False
    constants: Mapping[str, Any] = field(default_factory=dict)  # for columns that it does not store
    # From its own schema, what it calls each of the table's columns that it stores.
    names: Callable[[pa.Schema], Mapping[str, str]] = lambda held: {n: n for n in held.names}
    deleted: Callable[[], np.ndarray] | None = None  # the positions of rows, in order
    row_groups: range | None = None  # only these

    def footer(self) -> tuple[pa.NativeFile, pq.ParquetFile]:
        with self.explaining():
            raw, metadata = self.open(), None
            if self.remote:
                tail = raw.read_at(_FOOTER_GUESS, max(raw.size() - _FOOTER_GUESS, 0))
                size = int.from_bytes(tail[-8:-4], "little") + 8
                if tail.endswith(b"PAR1") and len(tail) < size <= raw.size():
                    tail = raw.read_at(size - len(tail), raw.size() - size) + tail
                metadata = pq.read_metadata(pa.BufferReader(tail))
            return raw, pq.ParquetFile(raw, metadata=metadata, **_SETTINGS)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except SqlmineError:
            raise
        except (pa.ArrowInvalid, OSError) as error:
            if self.remote and isinstance(error, OSError):
                raise unreachable(self.label, error) from None
            raise InputError(
                f"{self.label} cannot be read as Parquet: {str(error).strip().rstrip('.')}. "
                "Check that it was written and copied completely."
            ) from None


class Scan(NamedTuple):
    """What all the files of a source are read with."""

    workspace: Workspace
    reading: Reading
    where: Where | None = None  # it is applied later, and here only saves reading


def read_files(
    files: Sequence[DataFile], schema: pa.Schema, repeating: list[str], scan: Scan
) -> Iterator[pa.RecordBatch]:
    """These columns, in order, without the row groups that --where rules out."""
    ahead = _AHEAD * any(file.remote for file in files)
    fetch_bytes = min(int(scan.workspace.memory_limit * _FETCH_SHARE), _LARGEST_FETCH)
    pruner = Pruner(scan.where, schema) if scan.where else None

    def row_groups() -> Iterator[Iterator[pa.RecordBatch]]:
        for reader in fetched(lambda f: _Reader(f, schema, repeating, fetch_bytes), files, ahead):
            kept = list(reader.positions)
            if pruner:
                kept = pruner.kept(kept, [reader.ranges(at, pruner.columns) for at in kept])
                scan.reading.skip("--where", sum(map(reader.rows, {*reader.positions} - {*kept})))
            yield from map(reader.batches, kept)

    def begun(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Its first batch makes Arrow fetch a row group."""
        return itertools.chain(list(itertools.islice(batches, 1)), batches)

    for batches in fetched(begun, row_groups(), ahead):
        yield from batches


class _Reader:
    """Some columns of an open file. Its row groups may be read on several threads."""

    def __init__(
        self, file: DataFile, schema: pa.Schema, repeating: list[str], fetch_bytes: int
    ) -> None:
        self._file, self._schema, self._fetch_bytes = file, schema, fetch_bytes
        self._raw, parquet = file.footer()
        self._metadata = metadata = parquet.metadata
        held = parquet.schema_arrow
        stored = file.names(held)
        self._own = {name: stored[name] for name in schema.names if name in stored}
        paths = [metadata.schema.column(leaf).path for leaf in range(metadata.num_columns)]
        prefixes = tuple(name + "." for name in self._own.values())
        self._leaves = [at for at, path in enumerate(paths) if (path + ".").startswith(prefixes)]
        self._leaf_of = {path: at for at, path in enumerate(paths) if path in self._own.values()}
        self._wanted = list(self._own.values()) or held.names[:1]
        self._coded = [
            own
            for name, own in self._own.items()
            if name in repeating and is_text(held.field(own).type)
            if _has_small_dictionaries(metadata, self._leaf_of[own])
        ]
        groups = range(metadata.num_row_groups)
        self.positions = groups if file.row_groups is None else file.row_groups
        self._starts = np.cumsum([0, *(metadata.row_group(at).num_rows for at in groups)])
        self._deleted = file.deleted() if file.deleted else np.zeros(0, np.int64)
        self._fitting = _FIRST_ROWS

    def rows(self, position: int) -> int:
        start, end = self._starts[position : position + 2]
        return int(end - start - len(self._deleted_in(start, end)))

    def ranges(self, position: int, names: list[str]) -> dict[str, Range]:
        constants = self._file.constants.items()
        ranges = {name: Range(v, v, True) for name, v in constants if name not in self._own}
        for name in names:
            if (leaf := self._leaf_of.get(self._own.get(name, ""))) is not None:
                known = self._metadata.row_group(position).column(leaf).statistics
                # A writer may cut text inside a character, and Python's years end at 9999.
                with suppress(ValueError, OverflowError, pa.ArrowException):
                    if known is not None and known.has_min_max:
                        ranges[name] = Range(known.min, known.max, known.null_count == 0)
        return ranges

    def batches(self, position: int) -> Iterator[pa.RecordBatch]:
        group, start = self._metadata.row_group(position), self._starts[position]
        chunks = list(map(group.column, self._leaves))
        most = _rows_per_batch(group.num_rows, sum(map(_decoded_bytes, chunks)))
        remote, stored = self._file.remote, sum(chunk.total_compressed_size for chunk in chunks)
        with self._file.explaining():
            parquet = pq.ParquetFile(
                self._raw,
                metadata=self._metadata,
                read_dictionary=self._coded,
                pre_buffer=remote and stored <= self._fetch_bytes,
                buffer_size=max(remote * self._fetch_bytes // max(len(chunks), 1), MIB),
                **_SETTINGS,
            )
            # Arrow's own threads would keep memory that no budget counts.
            size = min(most, _FIRST_ROWS if remote else self._fitting)
            for batch in parquet.iter_batches(size, [position], self._wanted, use_threads=False):
                # Writers cut long text short in their statistics, or leave those out.
                self._fitting = _rows_per_batch(len(batch), size_of(batch))
                parquet.reader.set_batch_size(min(most, self._fitting))
                yield self._completed(batch, start)
                start += len(batch)

    def _completed(self, batch: pa.RecordBatch, start: int) -> pa.RecordBatch:
        """The batch under the table's names, with constant columns and without deleted rows."""
        if len(deleted := self._deleted_in(start, start + len(batch))):
            batch = batch.take(to_arrow(np.delete(np.arange(len(batch)), deleted - start)))
        columns = [
            batch[self._own[column.name]]
            if column.name in self._own
            else _constant(self._file.constants.get(column.name), column.type, len(batch))
            for column in self._schema
        ]
        return pa.RecordBatch.from_arrays(columns, self._schema.names)

    def _deleted_in(self, start: int, end: int) -> np.ndarray:
        return self._deleted[slice(*np.searchsorted(self._deleted, [start, end]))]


def _constant(value: Any, kind: pa.DataType, rows: int) -> pa.Array:
    if value is None or (type(value) in (str, int) and kind in (pa.string(), pa.int64())):
        return constant(None if value is None else str(value), kind, rows)
    return pa.repeat(pa.scalar(value, kind), rows)  # this imports pandas, where there is one


def _rows_per_batch(rows: int, size: int) -> int:
    return max(1, BATCH_BYTES * rows // max(size, 1))


def _has_small_dictionaries(metadata: pq.FileMetaData, leaf: int) -> bool:
    """Where a writer gave up on a dictionary, Arrow would build one of the whole row group."""
    chunks = (metadata.row_group(at).column(leaf) for at in range(metadata.num_row_groups))
    return all(
        chunk.has_dictionary_page
        and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)
        and chunk.total_uncompressed_size <= min(3 * chunk.num_values + MIB, BATCH_BYTES)
        for chunk in chunks
    )


def _decoded_bytes(chunk: pq.ColumnChunkMetaData) -> int:
    width = 8
    if chunk.physical_type == "BYTE_ARRAY":
        # Repeated text is stored once, so its stored size says little.
        known = chunk.is_stats_set and chunk.statistics.has_min_max
        width += max(len(chunk.statistics.min_raw), len(chunk.statistics.max_raw)) if known else 64
    return max(chunk.num_values * width, chunk.total_uncompressed_size)
