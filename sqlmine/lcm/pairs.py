"""Which pairs of items may be frequent. A conditional database needs no other items."""

from typing import NamedTuple

import numpy as np

from sqlmine.baskets.rows import Rows, row_items
from sqlmine.lcm.task import Task
from sqlmine.runtime.intrinsics import span
from sqlmine.runtime.jit import Bytes, Int64s, UInt32s, inline, kernel
from sqlmine.runtime.workspace import Workspace

_FULL = 2**32 - 1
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
    """Bases, and counters that stop at 2**32 - 1.

    Given the same items, threads and budget, the counters of different tables add up.
    """
    items, threads = len(task.labels), workspace.threads
    first_of_group = np.searchsorted(task.groups, task.groups)
    partners = np.arange(items) - first_of_group
    # Each thread counts for its own items, in its own counters.
    bases, own_bases, total = np.empty(items, np.int64), [], 0
    for thread in range(threads):
        own = slice(thread, None, threads)
        size = min(int(partners[own].sum()), budget // 4 // threads) + 1
        bases[own] = total + (np.cumsum(partners[own]) - partners[own]) % size - first_of_group[own]
        total += size + items
        own_bases.append(np.full(items, _OTHER_THREAD))
        own_bases[-1][own] = bases[own]
    counters = np.zeros(total, np.uint32)

    def count(bases: np.ndarray) -> None:
        for rows in task.table:
            workspace.check()
            _count_pairs(rows, bases, counters, np.empty(task.table.longest, np.int64))
            workspace.progress.advance(task.share * len(rows.weights) / task.table.rows / threads)

    workspace.each(count, own_bases)
    return bases, counters


def frequent_bits(counters: np.ndarray, min_count: int) -> np.ndarray:
    least, step = min(min_count, _FULL), 2**20
    blocks = (counters[start : start + step] >= least for start in range(0, len(counters), step))
    return np.concatenate([np.packbits(each, bitorder="little") for each in blocks])


@kernel
def _count_pairs(rows: Rows, bases: Int64s, counters: UInt32s, places: Int64s) -> None:
    for row in range(len(rows.weights)):
        items, weight = row_items(rows, row), rows.weights[row]
        # Listed first, since a branch on the owner could not be predicted.
        own = 0
        for place in range(1, len(items)):
            places[np.uint64(own)] = place
            own += bases[items[place]] != _OTHER_THREAD
        for place in span(places, 0, own):
            partners = span(counters, bases[items[np.uint64(place)]], 0)
            for other in span(items, 0, place):
                partners[other] = min(partners[other] + weight, _FULL)


@inline
def may_be_frequent(pairs: Pairs, later: int, earlier: int) -> bool:
    position = pairs.bases[np.uint64(later)] + earlier
    return ((pairs.bits[np.uint64(position >> 3)] >> (position & 7)) & 1) != 0
