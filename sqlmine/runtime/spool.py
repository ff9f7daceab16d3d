"""Arrow batches that stay in memory while they fit, and go to scratch files after that."""

import threading
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from sqlmine.runtime.scratch import Scratch


class Spool:
    """Any thread may append or read. Batches keep the position at which they were appended."""

    def __init__(self, schema: pa.Schema, scratch: Scratch, budget: int) -> None:
        self.schema = schema
        self.rows = 0
        self._scratch = scratch
        self._room = budget
        self._batches: list[pa.RecordBatch | Path] = []
        self._lock = threading.Lock()

    def append(self, batch: pa.RecordBatch) -> None:
        if not batch.num_rows:
            return
        with self._lock:
            self._room -= batch.get_total_buffer_size()
            fits = self._room >= 0
        stored = batch
        if not fits:
            stored = self._scratch.path("batch.arrow")
            with pa.OSFile(str(stored), "wb") as file, pa.ipc.new_stream(file, batch.schema) as out:
                out.write_batch(batch)
        with self._lock:
            self._batches.append(stored)
            self.rows += batch.num_rows

    @property
    def spilled(self) -> bool:
        return any(isinstance(stored, Path) for stored in self._batches)

    def __len__(self) -> int:
        return len(self._batches)

    def __getitem__(self, position: int) -> pa.RecordBatch:
        stored = self._batches[position]
        if not isinstance(stored, Path):
            return stored
        with pa.OSFile(str(stored)) as file:
            return pa.ipc.open_stream(file).read_next_batch()

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return (self[position] for position in range(len(self)))

    def clear(self) -> None:
        for stored in self._batches:
            if isinstance(stored, Path):
                stored.unlink()
        self._batches, self.rows = [], 0
