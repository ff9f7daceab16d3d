"""From a source to its catalog and occurrence table."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

from sqlmine.baskets.dictionary import BYTES_PER_ENTRY, Dictionary
from sqlmine.baskets.fingerprints import combine, fingerprint
from sqlmine.baskets.reading import RawBaskets, among, read_baskets
from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.selection import KernelCounter
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.counter import ItemsetCounter, Members
from sqlmine.errors import LimitError
from sqlmine.mined import PLAIN, Catalog, Intake, Needs, thresholds
from sqlmine.options import Options
from sqlmine.options.values import LARGEST_COUNT, MIB
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source

_BYTES_PER_FREQUENT_ITEM = 160  # besides its name, over all the steps of a run


@dataclass
class Baskets:
    """Encoded baskets in this process. The table holds the frequent items, as ranks.

    Ranks ascend by group, and in a group from the most frequent item. Required items come last in
    their group, whatever their counts.
    """

    catalog: Catalog
    table: OccurrenceTable
    codes: np.ndarray  # by rank: the item's code in the catalog
    required: np.ndarray  # by rank: whether --require-item names it
    required_count: int  # how many different items it names
    workspace: Workspace
    raw: RawBaskets | None = None  # kept for `Needs.rare_items`

    def counter(self, members: Members | None = None) -> ItemsetCounter:
        if members:
            return KernelCounter(self.raw, self.catalog, members, self.workspace)
        members = Members(self.catalog.items, self.catalog.group)
        return KernelCounter(
            self.raw, self.catalog, members, self.workspace, (self.table, self.codes)
        )


@contextmanager
def open_baskets(source: Source, workspace: Workspace, needs: Needs = PLAIN) -> Iterator[Baskets]:
    prepare_kernels(workspace.progress)
    options = workspace.options
    raw = read_baskets(source, needs, workspace)
    workspace.phase("ranking items", raw.table.items)
    frequent = frequent_items(
        raw.items, source.item_type, least_counts(raw.baskets, options), workspace
    )
    catalog, numbers = build_catalog(raw.group_keys, raw.baskets, raw.intake, frequent, options)
    catalog.excluded = raw.excluded
    if needs.bands:
        catalog.distinct_items = distinct_items(raw.items, workspace)
    baskets = ranking(catalog, source.typed_items(options.require_item, "require_item"), workspace)
    recode, budget = Recoding(numbers[baskets.codes]), workspace.budget()

    def rank(stretch: range) -> None:
        rows = raw.table.read(stretch)
        if not needs.rare_items:
            raw.table.discard(stretch)
        baskets.table.append(recode(rows))
        workspace.progress.advance(len(rows.items))

    if len(numbers):
        size = min(2 * MIB, shares.Ranking.stretches.of(budget) // workspace.threads)
        workspace.each(rank, raw.table.stretches(size))
    if needs.rare_items:
        baskets.raw = raw
    else:
        raw.discard()
    try:
        yield baskets
    finally:
        baskets.table.discard()
        raw.discard()


def ranking(catalog: Catalog, named: pa.Array, workspace: Workspace) -> Baskets:
    """The ranks of the catalog's items, with an empty table. `named` is --require-item."""
    required = among(catalog.items, named)
    codes = np.lexsort((-catalog.count, required, catalog.group)).astype(np.int32)
    table = OccurrenceTable(workspace.scratch, shares.Ranking.ranked_baskets.of(workspace.budget()))
    return Baskets(catalog, table, codes, required[codes], len(set(named.to_pylist())), workspace)


def least_counts(by_band: np.ndarray, options: Options) -> np.ndarray:
    """By group: the count that an item needs. None reaches that of a skipped group."""
    baskets = by_band.sum(axis=1)
    return np.where(baskets < options.min_group_size, LARGEST_COUNT, thresholds(baskets, options))


def build_catalog(
    group_keys: dict[str, pa.Array],
    by_band: np.ndarray,
    intake: Intake,
    frequent: pa.Table,
    options: Options,
) -> tuple[Catalog, np.ndarray]:
    """The catalog, and for each of its codes the item's number in the raw baskets."""
    group_order = _sort_order(list(group_keys.values()), len(by_band))
    baskets = by_band.sum(axis=1)[group_order]
    group = np.argsort(group_order).astype(np.int32)[to_numpy(frequent["group"], np.int32)]
    items = frequent["item"].combine_chunks()
    order = _sort_order([to_arrow(group), items], len(items))
    catalog = Catalog(
        group_keys={name: keys.take(to_arrow(group_order)) for name, keys in group_keys.items()},
        baskets=baskets,
        min_count=thresholds(baskets, options),
        skipped=baskets < options.min_group_size,
        items=items.take(to_arrow(order)),
        group=group[order],
        count=to_numpy(frequent["count"], np.int64)[order],
        intake=intake,
        baskets_by_band=by_band[group_order],
    )
    return catalog, to_numpy(frequent["number"], np.int64)[order]


def distinct_items(items: Spool, workspace: Workspace) -> int:
    """How many different items occur, in whichever groups: a pass for each part that fits."""
    room = shares.Ranking.item_counters.of(workspace.budget())
    parts, total = items.rows * BYTES_PER_ENTRY // room + 1, 0
    for part in range(parts):
        seen = Dictionary(max(items.rows, 1))
        for batch in items:
            keys = combine(fingerprint(batch["item"]))
            occurs = to_numpy(batch["count"], np.int64) > 0
            seen.encode(keys.take(np.flatnonzero(occurs & (keys.high % parts == part))))
        total += seen.size
    return total


def frequent_items(
    counted: Iterable[pa.RecordBatch],
    item_type: pa.DataType,
    least: np.ndarray,
    workspace: Workspace,
) -> pa.Table:
    """Those of the `item`, `group` and `count` rows that reach `least`, with their positions."""
    room = shares.WholeRun.frequent_items.of(workspace.memory_limit)
    schema = pa.schema(
        {"item": item_type, "group": pa.int32(), "count": pa.int64(), "number": pa.int64()}
    )
    found: list[pa.RecordBatch] = []
    size = first = 0
    for batch in counted:
        columns = [*batch.columns, to_arrow(np.arange(first, first := first + len(batch)))]
        chosen = to_numpy(batch["count"], np.int64) >= least[to_numpy(batch["group"], np.int32)]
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
