"""Hash partitioning of records, so that equal keys meet without a sort."""

import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sqlmine.baskets.fingerprints import scramble
from sqlmine.runtime.batching import ranges_within
from sqlmine.runtime.intrinsics import span
from sqlmine.runtime.jit import Int32s, Int64s, kernel
from sqlmine.runtime.scratch import Scratch

BUCKETS = 1024


class Buckets:
    """Records whose first field is a 64-bit key. Past `budget` bytes they go to a file a bucket.

    Any thread may add. Buckets of another `depth` divide the keys differently.
    """

    def __init__(self, dtype: np.dtype, scratch: Scratch, budget: int, depth: int = 0) -> None:
        self.dtype, self.depth = dtype, depth
        self.sizes = np.zeros(BUCKETS, np.int64)
        self._folder = scratch.path("buckets")
        self._budget = budget
        self._held: list[tuple[np.ndarray, list[int]]] = []
        self._held_bytes = 0
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._spilled = False

    def add(self, records: np.ndarray) -> None:
        ordered, starts = np.empty_like(records), np.zeros(BUCKETS + 1, np.int64)
        buckets = np.empty(len(records), np.int32)
        _scatter(records.view(np.int32), self.depth, buckets, starts, ordered.view(np.int32))
        with self._lock:
            self.sizes += np.diff(starts)
            self._held.append((ordered, starts.tolist()))
            self._held_bytes += ordered.nbytes
            # Half, since other threads go on adding while one writes.
            full = self._held_bytes > self._budget // 2
        if full:
            self._spill(self._budget // 2)

    def ranges(self, most_records: int) -> Iterator[range]:
        """Runs of neighbouring buckets to read together. Call it once all records are added."""
        if self._spilled:
            self._spill(0)
        yield from ranges_within(most_records, self.sizes.tolist())

    def take(self, buckets: range, most_records: int) -> Iterator[np.ndarray]:
        """The records of these buckets in pieces, or in one if they fit. Their files go."""
        left = int(self.sizes[buckets.start : buckets.stop].sum())
        if not self._spilled:
            # As bytes, which NumPy copies much faster than records.
            parts = [r[s[buckets.start] : s[buckets.stop]].view(np.uint8) for r, s in self._held]
            joined = np.concatenate(parts).view(self.dtype)
            yield from (joined[at : at + most_records] for at in range(0, left, most_records))
            return
        paths = [self._path(bucket) for bucket in buckets if self.sizes[bucket]]
        piece, filled = np.empty(min(left, most_records), self.dtype), 0
        for path in paths:
            with path.open("rb") as file:
                while read := file.readinto(piece[filled:].view(np.uint8).data):
                    filled += read // self.dtype.itemsize
                    if filled == len(piece):
                        yield piece
                        left -= filled
                        piece, filled = np.empty(min(left, most_records), self.dtype), 0
            path.unlink()

    def _path(self, bucket: int) -> Path:
        return self._folder / str(bucket)

    def _spill(self, above: int) -> None:
        with self._writing:
            with self._lock:
                if self._held_bytes <= above:
                    return
                held, self._held, self._held_bytes = self._held, [], 0
            self._spilled = True
            self._folder.mkdir(exist_ok=True)
            size = self.dtype.itemsize
            views = [(records.view(np.uint8).data, starts) for records, starts in held]
            for bucket in range(BUCKETS):
                parts = [view[size * at[bucket] : size * at[bucket + 1]] for view, at in views]
                if data := b"".join(parts):
                    with self._path(bucket).open("ab") as file:
                        file.write(data)


@kernel
def _scatter(records: Int32s, depth: int, buckets: Int32s, starts: Int64s, out: Int32s) -> None:
    width = len(records) // max(len(buckets), 1)
    for row in range(len(buckets)):
        key = (np.int64(records[row * width]) << 32) + records[row * width + 1]
        buckets[row] = scramble(key + depth) & (BUCKETS - 1)
        starts[buckets[row] + 1] += 1
    total = 0
    for bucket in range(1, BUCKETS + 1):
        starts[bucket], total = total, total + starts[bucket]
    for row in range(len(buckets)):
        source = span(records, row * width, width)
        target = span(out, starts[buckets[row] + 1] * width, width)
        starts[buckets[row] + 1] += 1
        target[0], target[1], target[2] = source[0], source[1], source[2]
        for word in range(3, width):
            target[word] = source[word]
