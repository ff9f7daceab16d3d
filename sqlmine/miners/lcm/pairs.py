"""Which pairs of items may be frequent. A conditional database needs no other items."""

from typing import NamedTuple

import numpy as np

from sqlmine.baskets.rows import Rows, row_items
from sqlmine.miners.lcm.task import Task
from sqlmine.runtime.intrinsics import BLOCK, indexes, prefetch, span, widen_block
from sqlmine.runtime.jit import Bytes, Int32s, Int64s, UInt32s, inline, kernel, step
from sqlmine.runtime.workspace import Workspace

_FULL = 2**31 - 1
_POSITION = 2**32 - 1
_MOST_COUNTERS = 2**31
_INCREMENTS_AT_ONCE = 2048
_LOOK_AHEAD = 64
_OTHER_THREAD = -(2**62)


class Pairs(NamedTuple):
    """A bit for each pair of items i > j, at position bases[i] + j.

    Where memory is short, pairs share a bit. That keeps too many items, but never too few.
    """

    bases: Int64s
    bits: Bytes


def frequent_pairs(task: Task, min_count: int, workspace: Workspace, budget: int) -> Pairs:
    # Fewer counters are faster, and enough while they fill to an eighth of the count on average.
    increments = task.counts.sum(dtype=np.float64) * task.table.items / task.table.rows
    bases, counters = count_pairs(task, workspace, min(budget, int(32 * increments / min_count)))
    return Pairs(bases, frequent_bits(counters, min_count))


def count_pairs(task: Task, workspace: Workspace, budget: int) -> tuple[np.ndarray, np.ndarray]:
    """Bases, and counters that stop at 2**31 - 1.

    Given the same items, threads and budget, the counters of different tables add up.
    """
    items, threads = len(task.labels), workspace.threads
    first_of_group = np.searchsorted(task.groups, task.groups)
    partners = np.arange(items) - first_of_group
    # Each thread counts for its own items, in its own counters.
    bases, own_bases, total = np.empty(items, np.int64), [], 0
    for thread in range(threads):
        own = slice(thread, None, threads)
        size = min(int(partners[own].sum()), min(budget // 4, _MOST_COUNTERS) // threads) + 1
        bases[own] = total + (np.cumsum(partners[own]) - partners[own]) % size - first_of_group[own]
        total += size + items
        own_bases.append(np.full(items, _OTHER_THREAD))
        own_bases[-1][own] = bases[own]
    counters = np.zeros(total, np.uint32)

    def count(bases: np.ndarray) -> None:
        padded = np.zeros(task.table.longest + BLOCK, np.int32)
        waiting = np.zeros(len(padded) + _INCREMENTS_AT_ONCE + _LOOK_AHEAD, np.int64)
        for rows in task.table:
            workspace.check()
            _count_pairs(rows, bases, counters, padded, waiting)
            workspace.progress.advance(task.share * len(rows.weights) / task.table.rows / threads)

    workspace.each(count, own_bases)
    return bases, counters


def frequent_bits(counters: np.ndarray, min_count: int) -> np.ndarray:
    least, step = min(min_count, _FULL), 2**20
    blocks = (counters[start : start + step] >= least for start in range(0, len(counters), step))
    return np.concatenate([np.packbits(each, bitorder="little") for each in blocks])


@kernel
def _count_pairs(
    rows: Rows, bases: Int64s, counters: UInt32s, padded: Int32s, waiting: Int64s
) -> None:
    """Counters lie far apart, so increments wait in a list, each as a weight above a position."""
    listed = 0
    for row in range(len(rows.weights)):
        items, weight = row_items(rows, row), min(rows.weights[row], _FULL) << 32
        # Blocks reach past a row's end, which the last rows have no room for.
        if rows.offsets[row + 1] + BLOCK > len(rows.items):
            for place in range(len(items)):
                padded[place] = items[place]
            items = indexes(padded, 0, len(items))
        for place in range(1, len(items)):
            base = bases[items[place]]
            for first in range(0, place, BLOCK):
                widen_block(items, first, weight + base, waiting, listed + first)
            listed += place * (base != _OTHER_THREAD)
            if listed >= _INCREMENTS_AT_ONCE:
                _increment(counters, waiting, listed)
                listed = 0
    _increment(counters, waiting, listed)


@step
def _increment(counters: np.ndarray, waiting: np.ndarray, listed: int) -> None:
    ahead = span(waiting, _LOOK_AHEAD, 0)
    for place in range(listed):
        prefetch(counters, ahead[place] & _POSITION)
        position = np.uint64(waiting[place] & _POSITION)
        counters[position] = min(counters[position] + (waiting[place] >> 32), _FULL)


@inline
def may_be_frequent(pairs: Pairs, position: int) -> bool:
    return ((pairs.bits[np.uint64(position >> 3)] >> (position & 7)) & 1) != 0
