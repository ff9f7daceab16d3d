"""Exact counts of given itemsets, in one scan of the occurrence table."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.baskets.rows import (
    DROPPED,
    Occurrences,
    Rows,
    empty_rows,
    fill,
    occurrences_of,
    row_items,
    slots_for,
)
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.miners.lcm.kernels.bitmaps import count_common, intersect
from sqlmine.miners.lcm.kernels.layout import fill_bitmaps, plan_classes, write_shifts
from sqlmine.miners.lcm.kernels.sparse import project
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import from_lists
from sqlmine.runtime.intrinsics import indexes, span
from sqlmine.runtime.jit import Int32s, Int64s, kernel, step
from sqlmine.runtime.workspace import Workspace

_BITMAP_WORDS = 2**19
_ITEMSETS_AT_ONCE = 2**14


class _Space(NamedTuple):
    recode: Int32s
    projected: Rows
    slots: Int32s
    classes: Int64s
    bitmaps: Int64s


def count_itemsets(
    table: OccurrenceTable, codes: np.ndarray, lists: pa.ListArray, workspace: Workspace
) -> np.ndarray:
    """Each list of codes is counted in bitmaps of just the rows that hold its rarest item.

    `codes` are those of the table's items.
    """
    offsets, listed = from_lists(lists)
    ranks = np.argsort(codes).astype(np.int32)[listed[offsets[0] : offsets[-1]]]
    offsets, item_count = (offsets - offsets[0]).astype(np.int64), len(codes)
    itemsets = Rows(offsets, ranks, np.zeros(len(offsets) - 1, np.int64))
    roots = np.maximum.reduceat(ranks, offsets[:-1])
    order = np.argsort(roots, kind="stable").astype(np.int32)
    roots = roots[order]

    for stretch in table.stretches(min(workspace.budget() // 8 // workspace.threads, 8 * MIB)):
        rows = table.read(stretch)
        occurrences = occurrences_of(rows, item_count)

        def count(start: int, rows: Rows = rows, occurrences: Occurrences = occurrences) -> None:
            some = slice(start, start + _ITEMSETS_AT_ONCE)
            space = _Space(
                np.full(item_count, DROPPED, np.int32),
                empty_rows(len(rows.weights), len(rows.items) + 1),
                np.empty(slots_for(len(rows.weights)), np.int32),
                np.empty(64, np.int64),
                np.empty(_BITMAP_WORDS + 128 * (item_count + 2), np.int64),
            )
            _count(rows, occurrences, itemsets, order[some], roots[some], space)

        workspace.each(count, range(0, len(order), _ITEMSETS_AT_ONCE))
    return itemsets.weights


@kernel
def _count(
    rows: Rows,
    occurrences: Occurrences,
    itemsets: Rows,
    order: Int32s,
    roots: Int32s,
    space: _Space,
) -> None:
    """Add to the weights of the itemsets in `order`, whose rarest items are `roots`."""
    first = 0
    while first < len(order):
        root, last, columns = roots[first], first, 0
        while last < len(order) and roots[last] == root:
            for item in row_items(itemsets, order[last]):
                if space.recode[item] == DROPPED:
                    space.recode[item] = columns
                    columns += 1
            last += 1
        start, end = occurrences.starts[root], occurrences.ends[root]
        holders = indexes(occurrences.rows, start, end - start)
        slots = span(space.slots, 0, slots_for(len(holders)))
        fill(slots, 0)
        projected = space.projected
        count = project(rows, holders, space.recode, root, columns, False, projected, slots)
        _count_in_bitmaps(itemsets, span(order, first, last - first), count, columns, space)
        for itemset in span(order, first, last - first):
            for item in row_items(itemsets, itemset):
                space.recode[item] = DROPPED
        first = last


@step
def _count_in_bitmaps(
    itemsets: Rows, order: np.ndarray, count: int, columns: int, space: _Space
) -> None:
    projected, done, block = space.projected, 0, count
    while done < count:
        block = min(block, count - done)
        weights = span(projected.weights, done, block)
        width = plan_classes(weights, space.classes)
        if (columns + 2) * width > len(space.bitmaps):
            block //= 2
            continue
        shifts, tids = span(space.bitmaps, 0, width), span(space.bitmaps, width, width)
        bits = span(space.bitmaps, 2 * width, columns * width)
        write_shifts(space.classes, shifts)
        fill(bits, 0)
        some = Rows(span(projected.offsets, done, block + 1), projected.items, weights)
        fill_bitmaps(some, space.classes, bits, width)
        for itemset in order:
            items = row_items(itemsets, itemset)
            common = span(bits, space.recode[items[0]] * width, width)
            for item in span(items, 1, max(len(items) - 2, 0)):
                intersect(common, span(bits, space.recode[item] * width, width), tids)
                common = tids
            last = span(bits, space.recode[items[-1]] * width, width)
            itemsets.weights[itemset] += count_common(common, last, shifts)
        done += block
