"""Forming baskets from rows that lie anywhere in the source."""

import threading
from collections.abc import Sequence

import numpy as np

from sqlmine.baskets.buckets import Buckets
from sqlmine.baskets.dictionary import Dictionary
from sqlmine.baskets.fingerprints import NO_WORDS, Fingerprints, combine
from sqlmine.baskets.holders import DETAILED, NO_CUSTOMER, detailed_batch
from sqlmine.baskets.rows import GOLDEN, Rows, first_rows, slots_for
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.counter import band_of
from sqlmine.errors import LimitError
from sqlmine.mined import Intake
from sqlmine.refusals import check_total_weight, mixed_customers, mixed_weights
from sqlmine.runtime import shares
from sqlmine.runtime.jit import Floats, Int32s, Int64s, kernel
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

NO_ITEM = -1
_NO_VALUES = np.zeros(0)
_BYTES_PER_RECORD = 128  # while it is grouped, if every basket has one row
_CACHED_RECORDS = 2**18


class Grouper:
    """Collects baskets, without repeated items, in `table`, and each group's N in `baskets`.

    A record is a basket's key (`low`, and `high` if hashed) with an `item` number or NO_ITEM. It
    has the basket's `group`, `weight` and `customer` and the item's `value`, if there are any.
    """

    def __init__(self, intake: Intake, by_band: bool, workspace: Workspace, budget: int) -> None:
        self.table = OccurrenceTable(workspace.scratch, shares.Reading.baskets.of(budget))
        self.detailed = Spool(DETAILED, workspace.scratch, shares.Reading.details.of(budget))
        self.baskets = np.zeros((0, 1), np.int64)  # by group and band; one band unless `by_band`
        self._intake, self._by_band, self._workspace = intake, by_band, workspace
        self._budget = budget
        self._buckets: Buckets | None = None
        self._total_weight = 0.0
        self._lock = threading.Lock()

    def add_records(self, records: np.ndarray) -> None:
        with self._lock:
            if self._buckets is None:
                self._buckets = Buckets(
                    records.dtype, self._workspace.scratch, shares.Reading.buckets.of(self._budget)
                )
        self._buckets.add(records)

    def add_baskets(
        self,
        baskets: Rows,
        groups: np.ndarray | None,
        customers: np.ndarray | None = None,
        values: np.ndarray = _NO_VALUES,
    ) -> None:
        """Take whole baskets, overwriting them. `values` has one for each of their items."""
        seen = np.full(slots_for(max(int(np.diff(baskets.offsets).max(initial=0)), 2048)), -1)
        repeated = _drop_repeats(baskets, values, seen)
        baskets, weights = first_rows(baskets, len(baskets.weights)), baskets.weights
        with self._lock:
            self._total_weight += weights.sum(dtype=np.float64)
            check_total_weight(self._total_weight)
            self._intake.repeated_items += repeated
            if most := self._workspace.options.max_basket_size:
                too_large = np.diff(baskets.offsets) > most
                self._intake.large_baskets += int(weights[too_large].sum())
                weights[too_large] = 0
            self._count_baskets(baskets, groups)
        self.table.append(baskets)
        if customers is not None or len(values):
            self.detailed.append(detailed_batch(baskets, customers, values[: len(baskets.items)]))

    def _count_baskets(self, baskets: Rows, groups: np.ndarray | None) -> None:
        bands = band_of(np.diff(baskets.offsets)) if self._by_band else 0
        place = (0 if groups is None else groups, bands)
        self.baskets = padded(self.baskets, [int(np.max(at)) + 1 for at in place])
        if groups is None and not self._by_band:
            self.baskets += baskets.weights.sum()
        else:
            cells = place[0] * np.int64(self.baskets.shape[1]) + bands
            np.add.at(self.baskets.reshape(-1), cells, baskets.weights)

    def finish(self) -> None:
        buckets, self._buckets = self._buckets, None
        if buckets is not None:
            self._workspace.phase("forming baskets", int(buckets.sizes.sum()))
            self._group_all(buckets)

    def _group_all(self, buckets: Buckets) -> None:
        most = max(
            shares.Forming.grouping.of(self._budget)
            // self._workspace.threads
            // _BYTES_PER_RECORD,
            64,
        )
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
            buckets.dtype,
            self._workspace.scratch,
            shares.Forming.buckets.of(self._budget),
            buckets.depth + 1,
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
        fields = records.dtype.names or ()
        whole = combine([records[field] for field in fields if field != "value"])
        same_as, firsts = Dictionary(len(records)).encode(whole)
        distinct = records[firsts]
        if "value" in fields:
            distinct["value"] = np.bincount(same_as, records["value"])
        with self._lock:
            repeated = (records["item"] >= 0).sum() - (distinct["item"] >= 0).sum()
            self._intake.repeated_items += int(repeated)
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
        customers, values = None, _NO_VALUES
        if "customer" in fields:
            customers = self._customers(records["customer"], basket_of, keys.size)
        if "value" in fields:
            values = records["value"][np.argsort(basket_of, kind="stable")]
        self.add_baskets(Rows(offsets, items, weights), groups, customers, values)

    def _customers(self, by_row: np.ndarray, basket_of: np.ndarray, baskets: int) -> np.ndarray:
        named = by_row != NO_CUSTOMER
        customers = np.full(baskets, NO_CUSTOMER, np.int64)
        customers[basket_of[named]] = by_row[named]
        if (named & (customers[basket_of] != by_row)).any():
            raise mixed_customers()
        return customers


def padded(counts: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """The array with zeros added, so that it has at least this shape."""
    missing = [(0, max(wanted - has, 0)) for wanted, has in zip(shape, counts.shape, strict=True)]
    return np.pad(counts, missing) if any(more for _, more in missing) else counts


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
def _drop_repeats(rows: Rows, values: Floats, seen: Int64s) -> int:
    """Also drops NO_ITEM, and adds up the values of repeats, if there are values.

    `seen` is a hash table of positions in the items. Those of earlier rows count as empty.
    """
    repeated = start = end = 0
    for row in range(len(rows.weights)):
        first, stop = end, rows.offsets[row + 1]
        for position in range(start, stop):
            item = rows.items[np.uint64(position)]
            if item == NO_ITEM:
                continue
            slot = np.uint64(((item * GOLDEN) >> 32) & (len(seen) - 1))
            while seen[slot] >= first and rows.items[np.uint64(seen[slot])] != item:
                slot = (slot + np.uint64(1)) & np.uint64(len(seen) - 1)
            if seen[slot] >= first:
                repeated += 1
                if len(values):
                    values[seen[slot]] += values[position]
                continue
            if len(values):
                values[end] = values[position]
            seen[slot], rows.items[np.uint64(end)] = end, item
            end += 1
        rows.offsets[row + 1], start = end, stop
    return repeated
