"""The one pass over a source: its rows become baskets of item numbers."""

import threading
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from sqlmine.baskets.checksum import checksum
from sqlmine.baskets.dictionary import BYTES_PER_ENTRY, NO_ROOM, Dictionary, Index
from sqlmine.baskets.fingerprints import (
    NO_WORDS,
    Fingerprints,
    combine,
    fingerprint,
    nulls,
    row_fingerprint,
)
from sqlmine.baskets.grouping import NO_ITEM, Grouper
from sqlmine.baskets.holders import customer_ids
from sqlmine.baskets.numbering import ItemNumbers, groups_of
from sqlmine.baskets.rows import Rows, tally
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.errors import LimitError
from sqlmine.mined import Intake, Needs
from sqlmine.options.values import MIB
from sqlmine.refusals import bad_weight
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source

_ROWS_AT_ONCE = 2**18


@dataclass
class RawBaskets:
    """All baskets, with items and groups numbered as they first appeared."""

    table: OccurrenceTable
    detailed: Spool  # with --customer or --value: the same baskets with those
    items: Spool  # by number: `item`, `group` and `count`
    group_keys: dict[str, pa.Array]
    baskets: np.ndarray  # N by group and band; there is one band without `Needs.bands`
    intake: Intake
    excluded: frozenset[object]  # the items of --exclude-item that occur

    def discard(self) -> None:
        self.table.discard()
        self.detailed.clear()
        self.items.clear()


def read_baskets(source: Source, needs: Needs, workspace: Workspace) -> RawBaskets:
    return _Reader(source, needs, workspace).read()


def among(items: pa.Array, named: pa.Array) -> np.ndarray:
    """Which of the items are among those named."""
    if not len(named):
        return np.zeros(len(items), np.bool_)
    return Index(fingerprint(named)).find(fingerprint(items)) >= 0


def group_dictionary(workspace: Workspace) -> Dictionary:
    return Dictionary(shares.WholeRun.groups.of(workspace.memory_limit) // BYTES_PER_ENTRY)


def too_many_groups(most: int) -> LimitError:
    return LimitError(
        f"There are more than {most:,} groups, the most that fit in memory. "
        "Check --group-by, or raise --memory-limit."
    )


class _Reader:
    def __init__(self, source: Source, needs: Needs, workspace: Workspace) -> None:
        budget = workspace.budget()
        self._source, self._needs, self._workspace = source, needs, workspace
        self._intake = Intake()
        self._excluded = source.typed_items(workspace.options.exclude_item, "exclude_item")
        self._excluded_occur = np.zeros(len(self._excluded), np.bool_)
        self._items = ItemNumbers(source.item_type, workspace, budget)
        self._grouper = Grouper(self._intake, needs.bands, workspace, budget)
        self._groups = group_dictionary(workspace)
        self._group_keys: list[list[pa.Array]] = []
        self._numbered_rows = 0
        self._lock = threading.Lock()

    def read(self) -> RawBaskets:
        self._workspace.phase("reading", self._source.rows)
        pieces = (
            batch.slice(start, _ROWS_AT_ONCE)
            for batch in self._source.batches()
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE)
        )
        self._workspace.each(self._add_batch, pieces)
        for share in self._items.late_shares():
            self._workspace.each(lambda late: self._add_late(*late), share)
        self._grouper.finish()
        columns = (pa.concat_arrays(parts) for parts in zip(*self._group_keys, strict=True))
        keys = dict(zip(self._source.group_names, columns, strict=False))
        grouper = self._grouper
        items = _with_counts(self._items.known, grouper.table, self._workspace)
        excluded = frozenset(self._excluded.filter(to_arrow(self._excluded_occur)).to_pylist())
        return RawBaskets(
            grouper.table, grouper.detailed, items, keys, grouper.baskets, self._intake, excluded
        )

    def _add_batch(self, batch: pa.RecordBatch) -> None:
        self._workspace.progress.advance(batch.num_rows)
        if self._needs.checksum:
            low, high = checksum(batch)
            with self._lock:
                self._intake.checksum_low = (self._intake.checksum_low + low) % 2**64
                self._intake.checksum_high = (self._intake.checksum_high + high) % 2**64
        batch = self._without_null_keys(batch)
        if not batch.num_rows:
            return
        groups, weights = self._number_groups(batch), self._weights(batch)
        items, lengths = _flatten(batch["item"])
        absent = nulls(items)
        with self._lock:
            self._intake.rows += len(items)
            self._intake.null_items += int(np.count_nonzero(absent))
        if len(self._excluded):
            which = np.where(
                absent, -1, Index(fingerprint(self._excluded)).find(fingerprint(items))
            )
            self._excluded_occur[which[which >= 0]] = True
            absent = absent | (which >= 0)
        if self._needs.only_items is not None:
            absent = absent | ~among(items, self._needs.only_items)
        customers = customer_ids(batch["customer"]) if "customer" in batch.schema.names else None
        item_groups = groups if groups is None or lengths is None else np.repeat(groups, lengths)
        numbers = self._items.number(items, item_groups, absent)

        if not self._source.basket_columns and numbers.min(initial=0) != NO_ROOM:
            assert lengths is not None
            offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
            weights = np.ones(batch.num_rows, np.int64) if weights is None else weights.copy()
            self._grouper.add_baskets(Rows(offsets, numbers, weights), groups, customers)
            return
        keys = self._keys(batch, groups)
        records = _records(
            low=keys.low,
            high=keys.high,
            weight=weights,
            customer=customers,
            value=_values(batch),
            group=groups,
        )
        if lengths is not None:
            self._grouper.add_records(records[lengths == 0])
            records = np.repeat(records, lengths)
        self._add_records(records, items, numbers)

    def _add_late(self, items: pa.Array, records: np.ndarray) -> None:
        numbers = self._items.number(items, groups_of(records), np.zeros(0, np.bool_))
        self._add_records(records, items, numbers)

    def _add_records(self, records: np.ndarray, items: pa.Array, numbers: np.ndarray) -> None:
        records["item"] = numbers
        if numbers.min(initial=0) == NO_ROOM:
            late = numbers == NO_ROOM
            self._items.set_aside(items.filter(to_arrow(late)), records[late])
            records = records[~late]
        self._grouper.add_records(records)

    def _without_null_keys(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        keyless = np.zeros(batch.num_rows, np.bool_)
        for name in self._source.basket_columns:
            keyless |= nulls(batch[name])
        if not keyless.any():
            return batch
        lost = len(_flatten(batch["item"].filter(to_arrow(keyless)))[0])
        with self._lock:
            self._intake.rows += lost
            self._intake.null_baskets += lost
        return batch.filter(to_arrow(~keyless))

    def _number_groups(self, batch: pa.RecordBatch) -> np.ndarray | None:
        columns = [batch[name] for name in self._source.group_columns]
        if not columns:
            return None
        keys = row_fingerprint(columns)
        with self._lock:
            numbers, firsts = self._groups.encode(keys)
            if len(firsts):
                self._group_keys.append([decoded(each.take(to_arrow(firsts))) for each in columns])
        if numbers.min() == NO_ROOM:
            raise too_many_groups(self._groups.size)
        return numbers

    def _weights(self, batch: pa.RecordBatch) -> np.ndarray | None:
        if "weight" not in batch.schema.names:
            return None
        column = decoded(batch["weight"])
        weights = to_numpy(column, np.int64)
        if column.null_count or weights.min() < 0:
            raise bad_weight(None if column.null_count else weights.min(), self._workspace.options)
        return weights

    def _keys(self, batch: pa.RecordBatch, groups: np.ndarray | None) -> Fingerprints:
        parts = [fingerprint(batch[name]) for name in self._source.basket_columns]
        if not parts:
            with self._lock:
                self._numbered_rows += batch.num_rows
                rows = np.arange(self._numbered_rows - batch.num_rows, self._numbered_rows)
            return Fingerprints(rows, NO_WORDS)
        if len(parts) == 1 and groups is None:
            return parts[0]
        lanes = [lane for part in parts for lane in part]
        return combine(lanes if groups is None else [*lanes, groups])


def _flatten(column: pa.Array) -> tuple[pa.Array, np.ndarray | None]:
    """The items of a column and, if it holds lists, how many each row has."""
    if not isinstance(column, pa.ListArray):
        return column, None
    lengths = np.diff(to_numpy(column.offsets, np.int32))
    lengths[nulls(column)] = 0
    return column.flatten(), lengths


def _values(batch: pa.RecordBatch) -> np.ndarray | None:
    if "value" not in batch.schema.names:
        return None
    column = decoded(batch["value"])
    return np.where(nulls(column), 0.0, to_numpy(column, np.float64))


def _with_counts(items: Spool, table: OccurrenceTable, workspace: Workspace) -> Spool:
    """The items with one more column, in one scan of the table for each set of counters."""
    counters, turn = shares.Ranking.item_counters.of(workspace.budget()) // 8, threading.Lock()
    counted = Spool(
        items.schema.append(pa.field("count", pa.int64())),
        workspace.scratch,
        shares.Ranking.item_names.of(workspace.budget()),
    )

    def count(first: int, counts: np.ndarray, chunk: int) -> None:
        rows = table[chunk]
        with turn:
            tally(rows, first, counts)

    workspace.phase("counting items")
    first = counted_from = 0
    counts = np.zeros(0, np.int64)
    for batch in joined_to(MIB, items, pa.concat_batches):
        if first + len(batch) > counted_from + len(counts):
            counted_from = first
            counts = np.zeros(min(max(counters, len(batch)), items.rows - first), np.int64)
            workspace.each(partial(count, first, counts), range(len(table)))
        own = counts[first - counted_from :][: len(batch)].copy()
        counted.append(batch.append_column("count", to_arrow(own)))
        first += len(batch)
    items.clear()
    return counted


def _records(**given: np.ndarray | None) -> np.ndarray:
    columns = {name: values for name, values in given.items() if values is not None and len(values)}
    fields = [(name, values.dtype) for name, values in columns.items()]
    records = np.empty(len(columns["low"]), [*fields, ("item", np.int32)])
    for name, values in columns.items():
        records[name] = values
    records["item"] = NO_ITEM
    return records
