"""The occurrence table: weighted rows in chunks, one Parquet file each."""

import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy from pyarrow import parquet

from sqlmine.baskets.rows import Rows, empty_rows
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.batching import ranges_within
from sqlmine.runtime.scratch import Scratch


def row_bytes(rows: int, items: int) -> int:
    return 16 * rows + 4 * items


class OccurrenceTable:
    """Any thread may append or read. Chunks that fit `budget` stay in memory, in narrow types."""

    def __init__(self, scratch: Scratch, budget: int = 0) -> None:
        self.rows = self.items = self.longest = 0
        self.bitmap_words = 0  # enough for one item's bitmap, with a bit for each 1 in a weight
        self._scratch = scratch
        self._room = budget
        self._chunks: list[tuple[Rows | Path, int, int]] = []
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        return row_bytes(self.rows, self.items)

    def append(self, chunk: Rows) -> None:
        rows, items = len(chunk.weights), len(chunk.items)
        if not rows:
            return
        longest = int(np.diff(chunk.offsets).max())
        ones = int(np.bitwise_count(chunk.weights).sum())
        stored = Rows(*map(_narrowed, chunk))
        with self._lock:
            self.bitmap_words += ones // 64 + int(chunk.weights.max()).bit_length()
            self._room -= sum(column.nbytes for column in stored)
            fits = self._room >= 0
        if not fits:
            _write(stored, path := self._scratch.path("occurrences.parquet"))
        with self._lock:
            self._chunks.append((stored if fits else path, rows, items))
            self.rows, self.items = self.rows + rows, self.items + items
            self.longest = max(self.longest, longest)

    def __len__(self) -> int:
        return len(self._chunks)

    def __getitem__(self, position: int) -> Rows:
        return self.read(range(position, position + 1))

    def __iter__(self) -> Iterator[Rows]:
        return (self[position] for position in range(len(self)))

    def stretches(self, most_bytes: int) -> Iterator[range]:
        """Runs of neighbouring chunks to `read` together, each of at least one chunk."""
        sizes = [row_bytes(rows, items) for _, rows, items in self._chunks]
        return ranges_within(most_bytes, sizes)

    def read(self, stretch: range) -> Rows:
        """The chunks as one."""
        _, rows, items = zip(*self._chunks[stretch.start : stretch.stop], strict=True)
        joined = empty_rows(sum(rows), sum(items))
        for position, row, item in self.places(stretch):
            self.copy_chunk(position, row, item, joined)
        return joined

    def places(self, stretch: range) -> Iterator[tuple[int, int, int]]:
        """Each chunk, with the first row and item that it has when the stretch is joined."""
        row = item = 0
        for position in stretch:
            yield position, row, item
            row, item = row + self._chunks[position][1], item + self._chunks[position][2]

    def copy_chunk(self, position: int, row: int, item: int, joined: Rows) -> None:
        stored = self._chunks[position][0]
        chunk = _read(stored) if isinstance(stored, Path) else stored
        np.add(chunk.offsets, np.int64(item), out=joined.offsets[row : row + len(chunk.offsets)])
        joined.items[item : item + len(chunk.items)] = chunk.items
        joined.weights[row : row + len(chunk.weights)] = chunk.weights

    def discard(self, stretch: range | None = None) -> None:
        """Free the chunks of a stretch that will not be read again, or all."""
        for position in stretch or range(len(self)):
            if isinstance(stored := self._chunks[position][0], Path):
                stored.unlink()
            self._chunks[position] = empty_rows(0, 0), 0, 0


def _narrowed(values: np.ndarray) -> np.ndarray:
    """A copy, in the smallest type that holds these non-negative numbers."""
    kind = np.min_scalar_type(values.max(initial=0))
    return values.astype(kind if kind.itemsize < 8 else np.int64)


def _write(chunk: Rows, path: Path) -> None:

    # A row's items are one binary value: Parquet's lists spend two levels on every item.
    numbers, offsets = chunk.items, chunk.offsets.astype(np.int64)
    buffers = [None, pa.py_buffer(offsets * numbers.itemsize), pa.py_buffer(numbers)]
    items = pa.Array.from_buffers(pa.large_binary(), len(chunk.weights), buffers)
    fields = [("items", items.type, False), ("weight", pa.int64(), False)]
    schema = pa.schema(fields, metadata={"item_type": numbers.dtype.name})
    parquet.write_table(
        pa.Table.from_arrays([items, to_arrow(chunk.weights.astype(np.int64))], schema=schema),
        path,
        compression="none",
        use_dictionary=False,
        write_statistics=False,
        column_encoding={"items": "PLAIN", "weight": "DELTA_BINARY_PACKED"},
    )


def _read(path: Path) -> Rows:

    with parquet.ParquetFile(path, pre_buffer=False) as file:
        table = file.read(use_threads=False)
    items = table["items"].combine_chunks()
    item_type = np.dtype(table.schema.metadata[b"item_type"].decode())
    offsets = np.frombuffer(items.buffers()[1], np.int64, len(items) + 1) // item_type.itemsize
    numbers = np.frombuffer(items.buffers()[2], item_type, offsets[-1])
    return Rows(offsets, numbers, to_numpy(table["weight"], np.int64))
