"""Totals over the baskets that hold given itemsets: different customers, and the items' values."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.baskets.counting import ByRoot, clear_columns, number_columns
from sqlmine.baskets.fingerprints import combine, fingerprint, nulls
from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.rows import DROPPED, Occurrences, Rows, fill, occurrences_of, row_items
from sqlmine.counter import HolderTotals
from sqlmine.engines import work_database
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_arrow, to_lists, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.intrinsics import indexes, lowest_bit, span
from sqlmine.runtime.jit import Floats, Int32s, Int64s, ReadInt64s, inline, kernel
from sqlmine.runtime.workspace import Workspace

NO_CUSTOMER = 0
# A basket with its details. Where the source has no values, `values` holds empty lists.
DETAILED = pa.schema(
    {
        "items": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
        "weight": pa.int64(),
        "customer": pa.int64(),
    }
)
_CUSTOMER_SEEDS = 0x452821E638D01377, 0x3F84D5B5B5470917  # fixed, so that executors agree
_ITEMSETS_AT_ONCE = 2**10


def customer_ids(column: pa.Array) -> np.ndarray:
    """A 64-bit hash of each customer, and NO_CUSTOMER for NULL."""
    hashed = combine(fingerprint(column, _CUSTOMER_SEEDS), _CUSTOMER_SEEDS).low
    return np.where(nulls(column), NO_CUSTOMER, hashed)


def detailed_batch(rows: Rows, customers: np.ndarray | None, values: np.ndarray) -> pa.RecordBatch:
    offsets = rows.offsets.astype(np.int32)
    if customers is None:
        customers = np.full(len(rows.weights), NO_CUSTOMER)
    lists = to_lists(offsets, rows.items), to_lists(offsets * bool(len(values)), values)
    return pa.record_batch([*lists, to_arrow(rows.weights), to_arrow(customers)], schema=DETAILED)


def selected_details(batch: pa.RecordBatch, recode: Recoding) -> pa.RecordBatch:
    """Detailed baskets with new item numbers, and without the items that get none."""
    rows, values = _unpacked(batch)
    items = recode.each(rows.items)
    kept = np.flatnonzero(items != DROPPED)
    rows = Rows(np.searchsorted(kept, rows.offsets), items[kept], rows.weights)
    customers = to_numpy(batch["customer"], np.int64)
    selected = detailed_batch(rows, customers, values[kept] if len(values) else values)
    return selected.filter(to_arrow((np.diff(rows.offsets) > 0) & (rows.weights > 0)))


def total_holders(
    details: Iterable[pa.RecordBatch],
    numbers: np.ndarray,
    lists: pa.ListArray,
    workspace: Workspace,
) -> HolderTotals:
    """`numbers` tells what the detailed baskets call each of the values in the lists."""
    wanted, item_count = ByRoot.of(lists, numbers), len(numbers)
    totals = _Totals(*(np.zeros(len(lists), kind) for kind in (np.int64, np.int64, np.float64)))
    size = min(shares.Counting.details.of(workspace.budget()), 8 * MIB)
    for batch in joined_to(size, _by_customer(details, workspace), pa.concat_batches):
        rows, values = _unpacked(batch)
        baskets = _Baskets(rows, values, to_numpy(batch["customer"], np.int64))
        occurrences = occurrences_of(rows, item_count)

        def add(start: int, baskets: _Baskets = baskets, found: Occurrences = occurrences) -> None:
            columns, masks = np.full(item_count, DROPPED, np.int32), np.empty(item_count, np.int64)
            _add_up(baskets, found, wanted.part(start, _ITEMSETS_AT_ONCE), columns, masks, totals)

        workspace.each(add, range(0, len(lists), _ITEMSETS_AT_ONCE))
    return HolderTotals(totals.customers, totals.values)


def _by_customer(
    details: Iterable[pa.RecordBatch], workspace: Workspace
) -> Iterator[pa.RecordBatch]:
    """With each customer's baskets together, a new customer is one that differs from the last."""
    if not workspace.options.customer:
        yield from details
        return
    rows = pa.RecordBatchReader.from_batches(DETAILED, details)
    with work_database(workspace) as database, database.registered("details", rows):
        database.rebudget(shares.Counting.sorting)
        yield from database.stream("SELECT * FROM details ORDER BY customer", batch_rows=8192)


def _unpacked(batch: pa.RecordBatch) -> tuple[Rows, np.ndarray]:
    offsets, items = from_lists(batch["items"])
    rows = Rows(
        (offsets - offsets[0]).astype(np.int64),
        items[offsets[0] : offsets[-1]].copy(),
        to_numpy(batch["weight"], np.int64).copy(),
    )
    return rows, to_numpy(batch["values"].flatten(), np.float64).copy()


class _Baskets(NamedTuple):
    rows: Rows
    values: Floats  # beside the rows' items, or empty
    customers: ReadInt64s


class _Totals(NamedTuple):
    customers: Int64s
    last_customer: Int64s
    values: Floats


@kernel
def _add_up(
    baskets: _Baskets,
    occurrences: Occurrences,
    wanted: ByRoot,
    columns: Int32s,
    masks: Int64s,
    totals: _Totals,
) -> None:
    """Takes the baskets of each root 64 at a time, as one mask for each item in question."""
    first = 0
    while first < len(wanted.order):
        root = wanted.roots[first]
        last, used = number_columns(wanted, first, columns)
        for start in range(occurrences.starts[root], occurrences.ends[root], 64):
            holders = indexes(occurrences.rows, start, min(64, occurrences.ends[root] - start))
            fill(span(masks, 0, used), 0)
            for place in range(len(holders)):
                for item in row_items(baskets.rows, holders[place]):
                    if columns[item] != DROPPED:
                        masks[columns[item]] |= 1 << place
            for itemset in span(wanted.order, first, last - first):
                items, common = row_items(wanted.itemsets, itemset), -1
                for item in items:
                    common &= masks[columns[item]]
                while common:
                    _add_basket(baskets, holders[lowest_bit(common)], items, itemset, totals)
                    common &= common - 1
        clear_columns(wanted, first, last, columns)
        first = last


@inline
def _add_basket(
    baskets: _Baskets, row: int, items: np.ndarray, itemset: int, totals: _Totals
) -> None:
    weight, customer = baskets.rows.weights[row], baskets.customers[row]
    if customer == NO_CUSTOMER:
        totals.customers[itemset] += weight
    elif customer != totals.last_customer[itemset]:
        totals.customers[itemset] += 1
        totals.last_customer[itemset] = customer
    if len(baskets.values):
        start, held, value = baskets.rows.offsets[row], row_items(baskets.rows, row), 0.0
        for item in items:
            place = 0
            while held[place] != item:
                place += 1
            value += baskets.values[start + place]
        totals.values[itemset] += weight * value
