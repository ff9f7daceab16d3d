"""Forming baskets from rows that lie anywhere in the source."""

import threading

import numpy as np

from sqlmine.baskets.buckets import Buckets
from sqlmine.baskets.dictionary import Dictionary
from sqlmine.baskets.fingerprints import NO_WORDS, Fingerprints, combine
from sqlmine.baskets.rows import GOLDEN, Rows, first_rows, slots_for
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.errors import LimitError
from sqlmine.runtime.intrinsics import span
from sqlmine.runtime.jit import Int32s, Int64s, kernel
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.refusals import check_total_weight, mixed_weights

NO_ITEM = -1
_BYTES_PER_RECORD = 128  # while it is grouped, if every basket has one row
_CACHED_RECORDS = 2**18


class Grouper:
    """Collects baskets, without repeated items, in `table`, and each group's N in `baskets`.

    A record is a basket's key (`low`, and `high` if hashed) with an `item` number or NO_ITEM,
    and the basket's `group` and `weight` if there are any.
    """

    def __init__(self, workspace: Workspace, budget: int) -> None:
        self.table = OccurrenceTable(workspace.scratch, budget // 8)
        self.baskets = np.zeros(0, np.int64)
        self.repeated_items = 0
        self._workspace = workspace
        self._budget = budget
        self._buckets: Buckets | None = None
        self._total_weight = 0.0
        self._lock = threading.Lock()

    def add_records(self, records: np.ndarray) -> None:
        with self._lock:
            if self._buckets is None:
                self._buckets = Buckets(records.dtype, self._workspace.scratch, self._budget // 4)
        self._buckets.add(records)

    def add_baskets(self, baskets: Rows, groups: np.ndarray | None) -> None:
        """Take whole baskets, overwriting them."""
        seen = np.full(slots_for(max(int(np.diff(baskets.offsets).max(initial=0)), 2048)), -1)
        repeated = _drop_repeats(baskets, seen)
        self.table.append(first_rows(baskets, len(baskets.weights)))
        with self._lock:
            self.repeated_items += repeated
            self._total_weight += baskets.weights.sum(dtype=np.float64)
            check_total_weight(self._total_weight)
            last_group = 0 if groups is None else groups.max(initial=0)
            if last_group >= len(self.baskets):
                self.baskets = np.pad(self.baskets, (0, last_group + 1 - len(self.baskets)))
            if groups is None:
                self.baskets[0] += baskets.weights.sum()
            else:
                np.add.at(self.baskets, groups, baskets.weights)

    def finish(self) -> None:
        buckets, self._buckets = self._buckets, None
        if buckets is not None:
            self._workspace.phase("forming baskets", int(buckets.sizes.sum()))
            self._group_all(buckets)

    def _group_all(self, buckets: Buckets) -> None:
        most = max(self._budget // 2 // self._workspace.threads // _BYTES_PER_RECORD, 64)
        oversized = []

        def group(run: range) -> None:
            if buckets.sizes[run.start : run.stop].sum() > most:
                oversized.append(run)
                return
            for records in buckets.take(run, most):
                self._group(records)
                self._workspace.progress.advance(len(records))

        self._workspace.each(group, buckets.ranges(min(most, _CACHED_RECORDS)))
        for run in oversized:
            self._group_all(self._split_again(buckets, run, most))

    def _split_again(self, buckets: Buckets, run: range, most: int) -> Buckets:
        finer = Buckets(
            buckets.dtype, self._workspace.scratch, self._budget // 8, buckets.depth + 1
        )
        for records in buckets.take(run, most):
            self._workspace.check()
            # Still too large after a second hash: one basket has very many rows.
            finer.add(self._without_repeats(records) if buckets.depth else records)
        if (
            buckets.depth > 1
            and finer.sizes.max() > 0.9 * buckets.sizes[run.start : run.stop].sum()
        ):
            raise LimitError(
                f"One basket holds over {most // 2:,} different items. Check that --basket names "
                "the basket key, or raise --memory-limit."
            )
        return finer

    def _without_repeats(self, records: np.ndarray) -> np.ndarray:
        whole = combine([records[field] for field in records.dtype.names or ()])
        distinct = records[Dictionary(len(records)).encode(whole)[1]]
        with self._lock:
            self.repeated_items += int((records["item"] >= 0).sum() - (distinct["item"] >= 0).sum())
        return distinct

    def _group(self, records: np.ndarray) -> None:
        fields = records.dtype.names or ()
        high = records["high"].copy() if "high" in fields else NO_WORDS
        keys = Dictionary(len(records), len(records) // 4 + 1)
        basket_of, firsts = keys.encode(Fingerprints(records["low"].copy(), high))
        weights = np.ones(keys.size, np.int64)
        if "weight" in fields:
            weights = records["weight"][firsts]
            _refuse_mixed_weights(records, weights[basket_of])
        offsets, items = np.zeros(keys.size + 1, np.int64), np.empty(len(records), np.int32)
        _gather(basket_of, records["item"].copy(), offsets, items)
        groups = records["group"][firsts] if "group" in fields else None
        self.add_baskets(Rows(offsets, items, weights), groups)


def _refuse_mixed_weights(records: np.ndarray, expected: np.ndarray) -> None:
    if len(differing := np.flatnonzero(records["weight"] != expected)):
        weights = sorted([records["weight"][differing[0]], expected[differing[0]]])
        raise mixed_weights(*weights)


@kernel
def _gather(basket_of: Int32s, unordered: Int32s, offsets: Int64s, items: Int32s) -> None:
    """A counting sort of items by basket."""
    for basket in basket_of:
        offsets[basket + 1] += 1
    total = 0
    for basket in range(1, len(offsets)):
        offsets[basket], total = total, total + offsets[basket]
    for row in range(len(basket_of)):
        items[offsets[basket_of[row] + 1]] = unordered[row]
        offsets[basket_of[row] + 1] += 1


@kernel
def _drop_repeats(rows: Rows, seen: Int64s) -> int:
    """Also drops NO_ITEM. `seen` is a hash table whose entries expire with their row."""
    repeated = start = end = 0
    for row in range(len(rows.weights)):
        stop = rows.offsets[row + 1]
        for item in span(rows.items, start, stop - start):
            if item == NO_ITEM:
                continue
            entry = (row << 32) | item
            slot = ((item * GOLDEN) >> 32) & (len(seen) - 1)
            while seen[slot] >> 32 == row and seen[slot] != entry:
                slot = (slot + 1) & (len(seen) - 1)
            rows.items[end] = item
            end += seen[slot] != entry
            repeated += seen[slot] == entry
            seen[slot] = entry
        rows.offsets[row + 1], start = end, stop
    return repeated
