"""Exact counts of given itemsets, in one scan of the occurrence table."""

import threading
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.baskets.bitmaps import (
    count_common,
    fill_bitmaps,
    intersect,
    plan_classes,
    write_shifts,
)
from sqlmine.baskets.merging import project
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
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists
from sqlmine.runtime.intrinsics import indexes, span
from sqlmine.runtime.jit import Int32s, Int64s, kernel, step
from sqlmine.runtime.workspace import Workspace

_LARGEST_STRETCH = 8 * MIB
_BITMAP_WORDS = 2**19
_ITEMSETS_AT_ONCE = 2**14


class _Space(NamedTuple):
    recode: Int32s
    projected: Rows
    slots: Int32s
    classes: Int64s
    bitmaps: Int64s


class ByRoot(NamedTuple):
    """Itemsets, listed by their rarest item, which is the one with the highest number."""

    itemsets: Rows  # their weights are not used
    order: Int32s
    roots: Int32s  # ascending, in that order

    @classmethod
    def of(cls, lists: pa.ListArray, numbers: np.ndarray) -> ByRoot:
        """`numbers` tells what a table calls each of the values in the lists."""
        offsets, listed = from_lists(lists)
        items = numbers.astype(np.int32)[listed[offsets[0] : offsets[-1]]]
        offsets = (offsets - offsets[0]).astype(np.int64)
        roots = np.maximum.reduceat(items, offsets[:-1])
        order = np.argsort(roots, kind="stable").astype(np.int32)
        return cls(Rows(offsets, items, offsets[1:]), order, roots[order])

    def part(self, start: int, length: int) -> ByRoot:
        some = slice(start, start + length)
        return ByRoot(self.itemsets, self.order[some], self.roots[some])


def count_itemsets(
    tables: Sequence[OccurrenceTable], codes: np.ndarray, lists: pa.ListArray, workspace: Workspace
) -> np.ndarray:
    """A row for each list of codes, with its count in each table. `codes` are the tables' items.

    An itemset is counted in bitmaps of just the rows that hold its rarest item.
    """
    wanted, item_count = ByRoot.of(lists, np.argsort(codes)), len(codes)
    counts, turn = np.zeros((len(lists), len(tables)), np.int64), threading.Lock()
    size = min(
        shares.Counting.stretches.of(workspace.budget()) // workspace.threads, _LARGEST_STRETCH
    )
    stretches = [(at, each) for at, table in enumerate(tables) for each in table.stretches(size)]
    # Threads share a stretch only if there are too few to go round.
    sharing = 1 if len(stretches) >= 2 * workspace.threads else workspace.threads
    starts = range(0, len(lists), _ITEMSETS_AT_ONCE)

    def count(task: tuple[tuple[int, range], int]) -> None:
        (table, stretch), share = task
        rows = tables[table].read(stretch)
        occurrences = occurrences_of(rows, item_count)
        space = _Space(
            np.full(item_count, DROPPED, np.int32),
            empty_rows(len(rows.weights), len(rows.items) + 1),
            np.empty(slots_for(len(rows.weights)), np.int32),
            np.empty(64, np.int64),
            np.empty(_BITMAP_WORDS + 128 * (item_count + 2), np.int64),
        )
        for start in starts[share::sharing]:
            workspace.check()
            some = wanted.part(start, _ITEMSETS_AT_ONCE)
            found = np.zeros(len(some.order), np.int64)
            _count(rows, occurrences, some, space, found)
            with turn:
                counts[start : start + len(found), table] += found

    workspace.each(count, product(stretches, range(min(sharing, len(starts)))))
    return counts[np.argsort(wanted.order)]


@step
def number_columns(wanted: ByRoot, first: int, columns: np.ndarray) -> tuple[int, int]:
    """Number the items of all itemsets with the root at `first`. Gives their end, and how many."""
    last, used = first, 0
    while last < len(wanted.order) and wanted.roots[last] == wanted.roots[first]:
        for item in row_items(wanted.itemsets, wanted.order[last]):
            if columns[item] == DROPPED:
                columns[item] = used
                used += 1
        last += 1
    return last, used


@step
def clear_columns(wanted: ByRoot, first: int, last: int, columns: np.ndarray) -> None:
    for itemset in span(wanted.order, first, last - first):
        for item in row_items(wanted.itemsets, itemset):
            columns[item] = DROPPED


@kernel
def _count(
    rows: Rows, occurrences: Occurrences, wanted: ByRoot, space: _Space, counts: Int64s
) -> None:
    first = 0
    while first < len(wanted.order):
        root = wanted.roots[first]
        last, columns = number_columns(wanted, first, space.recode)
        start, end = occurrences.starts[root], occurrences.ends[root]
        holders = indexes(occurrences.rows, start, end - start)
        if columns == 1:
            count = 0
            for row in holders:
                count += rows.weights[row]
            fill(span(counts, first, last - first), count)
        else:
            slots = span(space.slots, 0, slots_for(len(holders)))
            fill(slots, 0)
            out, order = space.projected, span(wanted.order, first, last - first)
            count = project(rows, holders, space.recode, root, columns, False, out, slots)
            _count_in_bitmaps(wanted.itemsets, order, count, columns, space, span(counts, first, 0))
        clear_columns(wanted, first, last, space.recode)
        first = last


@step
def _count_in_bitmaps(
    itemsets: Rows, order: np.ndarray, count: int, columns: int, space: _Space, counts: np.ndarray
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
        for place in range(len(order)):
            items = row_items(itemsets, order[place])
            common = span(bits, space.recode[items[0]] * width, width)
            for item in span(items, 1, max(len(items) - 2, 0)):
                intersect(common, span(bits, space.recode[item] * width, width), tids)
                common = tids
            last = span(bits, space.recode[items[-1]] * width, width)
            counts[place] += count_common(common, last, shifts)
        done += block
