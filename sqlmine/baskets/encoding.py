"""From a source to its catalog and occurrence table."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

from sqlmine.baskets.reading import RawBaskets, among, read_baskets
from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.rows import tally
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.errors import LimitError
from sqlmine.mined import Catalog, Intake
from sqlmine.options import Options
from sqlmine.options.values import LARGEST_COUNT, MIB
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.sources.refusals import no_baskets

_BYTES_PER_FREQUENT_ITEM = 160  # besides its name, over all the steps of a run

Counted = tuple[pa.RecordBatch, np.ndarray, np.ndarray]  # `item` and `group`; numbers; counts


@dataclass
class Baskets:
    """The table holds ranks. They ascend by group, and in a group from the most frequent item.

    Required items come last in their group, whatever their counts.
    """

    catalog: Catalog
    table: OccurrenceTable
    codes: np.ndarray  # by rank: the item's code in the catalog
    required: np.ndarray  # by rank: whether --require-item names it
    required_count: int  # how many different items it names


def encode(source: Source, workspace: Workspace) -> Baskets:
    options = workspace.options
    named = source.typed_items(options.require_item, "require_item")
    raw = read_baskets(source, workspace)
    if not len(raw.baskets):
        raise no_baskets(raw.intake)
    workspace.phase("ranking items", raw.table.items)
    least = least_counts(raw.baskets, options)
    frequent = frequent_items(counted_items(raw, workspace), source.item_type, least, workspace)
    catalog, numbers = build_catalog(raw.group_keys, raw.baskets, raw.intake, frequent, options)
    baskets = ranking(catalog, named, workspace)

    budget, table = workspace.budget(), baskets.table
    recode = Recoding(numbers[baskets.codes])

    def rank(stretch: range) -> None:
        rows = raw.table.read(stretch)
        table.append(recode(rows))
        workspace.progress.advance(len(rows.items))

    workspace.each(rank, raw.table.stretches(min(2 * MIB, budget // 16 // workspace.threads)))
    raw.table.discard()
    raw.items.clear()
    return baskets


def ranking(catalog: Catalog, named: pa.Array, workspace: Workspace) -> Baskets:
    """The ranks of the catalog's items, with an empty table. `named` is --require-item."""
    required = among(catalog.items, named)
    codes = np.lexsort((-catalog.count, required, catalog.group)).astype(np.int32)
    table = OccurrenceTable(workspace.scratch, workspace.budget() // 8)
    return Baskets(catalog, table, codes, required[codes], len(set(named.to_pylist())))


def least_counts(baskets: np.ndarray, options: Options) -> np.ndarray:
    """By group: the count that an item needs. None reaches that of a skipped group."""
    return np.where(baskets < options.min_group_size, LARGEST_COUNT, _thresholds(baskets, options))


def _thresholds(baskets: np.ndarray, options: Options) -> np.ndarray:
    sizes, size_of = np.unique(baskets, return_inverse=True)
    return np.array([options.threshold(int(n)) for n in sizes], np.int64)[size_of]


def build_catalog(
    group_keys: dict[str, pa.Array],
    baskets: np.ndarray,
    intake: Intake,
    frequent: pa.Table,
    options: Options,
) -> tuple[Catalog, np.ndarray]:
    """The catalog, and for each of its codes the item's number in the raw baskets."""
    group_order = _sort_order(list(group_keys.values()), len(baskets))
    baskets = baskets[group_order]
    group = np.argsort(group_order).astype(np.int32)[to_numpy(frequent["group"], np.int32)]
    items = frequent["item"].combine_chunks()
    order = _sort_order([to_arrow(group), items], len(items))
    catalog = Catalog(
        group_keys={name: keys.take(to_arrow(group_order)) for name, keys in group_keys.items()},
        baskets=baskets,
        min_count=_thresholds(baskets, options),
        skipped=baskets < options.min_group_size,
        items=items.take(to_arrow(order)),
        group=group[order],
        count=to_numpy(frequent["count"], np.int64)[order],
        intake=intake,
    )
    return catalog, to_numpy(frequent["number"], np.int64)[order]


def frequent_items(
    counted: Iterable[Counted], item_type: pa.DataType, least: np.ndarray, workspace: Workspace
) -> pa.Table:
    room = workspace.memory_limit // 4
    schema = pa.schema(
        {"item": item_type, "group": pa.int32(), "count": pa.int64(), "number": pa.int64()}
    )
    found: list[pa.RecordBatch] = []
    size = 0
    for batch, numbers, counts in counted:
        columns = [*batch.columns, to_arrow(counts), to_arrow(numbers)]
        chosen = counts >= least[to_numpy(batch["group"], np.int32)]
        found.append(pa.record_batch(columns, schema=schema).filter(to_arrow(chosen)))
        size += _footprint(found[-1])
        if size > room:
            found = _best_items(pa.Table.from_batches(found), least, workspace.options).to_batches()
            size = sum(map(_footprint, found))
        if size > room:
            raise LimitError(
                f"More than {sum(map(len, found)):,} items are frequent, the most that fit in "
                "memory. Raise the threshold or --memory-limit."
            )
    return _best_items(pa.Table.from_batches(found, schema), least, workspace.options)


def _footprint(items: pa.RecordBatch) -> int:
    return 3 * items.nbytes + _BYTES_PER_FREQUENT_ITEM * len(items)


def counted_items(raw: RawBaskets, workspace: Workspace) -> Iterator[Counted]:
    """Batches of items with their numbers and counts, in one scan for each set of counters."""
    counters, turn = workspace.budget() // 4 // 8, threading.Lock()

    def count(first: int, counts: np.ndarray, chunk: int) -> None:
        rows = raw.table[chunk]
        with turn:
            tally(rows, first, counts)

    first = counted_from = 0
    counts = np.zeros(0, np.int64)
    for batch in raw.items:
        if first + len(batch) > counted_from + len(counts):
            counted_from = first
            counts = np.zeros(min(max(counters, len(batch)), raw.items.rows - first), np.int64)
            workspace.each(partial(count, first, counts), range(len(raw.table)))
        start = first - counted_from
        yield batch, np.arange(first, first + len(batch)), counts[start : start + len(batch)].copy()
        first += len(batch)


def _best_items(items: pa.Table, least: np.ndarray, options: Options) -> pa.Table:
    """Where single items compete for --top-k, raise `least` to the K-th of them and apply it."""
    if not options.top_k or options.target != "all" or options.min_size > 1 or options.require_item:
        return items
    groups, counts = to_numpy(items["group"], np.int32), to_numpy(items["count"], np.int64)
    order = np.lexsort((-counts, groups))
    place = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    last = order[place == options.top_k - 1]
    least[groups[last]] = counts[last]
    return items.filter(to_arrow(counts >= least[groups]))


def _sort_order(columns: list[pa.Array], rows: int) -> np.ndarray:

    keys = {
        str(position): column.storage if isinstance(column, pa.ExtensionArray) else column
        for position, column in enumerate(columns)
    }
    if not keys or not rows:
        return np.arange(rows)
    order = pc.sort_indices(pa.record_batch(keys), [(name, "ascending") for name in keys])
    return to_numpy(order, np.int64)
