"""Counting the items in some rows, and listing those that are frequent there.

With `in_bits`, the rows stand for at most 64 baskets. Each gets a bit, and those are added up, so
an item's tally is its bitmap.
"""

import numpy as np

from sqlmine.baskets.rows import Rows, look_ahead_in_memory, row_items
from sqlmine.miners.lcm.kernels.frames import sort
from sqlmine.runtime.intrinsics import lowest_bit, popcount, span
from sqlmine.runtime.jit import inline

_TALLIES_SWEPT_PER_ADDITION = 8  # at the cost of noting which tally an addition touches


@inline
def tally_frequent(
    rows: Rows,
    occurrences: np.ndarray,
    tally: np.ndarray,
    found: np.ndarray,
    min_count: int,
    in_bits: bool,
) -> tuple[int, int]:
    """Count the items that have a `tally`, which must be zero, and leave only the frequent ones.

    Lists those in `found`, ascending. Returns their number, and how many items were read.
    """
    expected = len(occurrences) * len(rows.items) // len(rows.weights)
    if len(tally) <= _TALLIES_SWEPT_PER_ADDITION * expected:
        _, scanned = _add_up(rows, occurrences, tally, found, in_bits, False)
        return _sweep(tally, found, min_count, in_bits), scanned
    touched, scanned = _add_up(rows, occurrences, tally, found, in_bits, True)
    frequent = 0
    for item in span(found, 0, touched):
        kept = count_of(tally[np.uint64(item)], in_bits) >= min_count
        tally[np.uint64(item)] *= kept
        found[np.uint64(frequent)] = item
        frequent += kept
    sort(span(found, 0, frequent))
    return frequent, scanned


@inline
def count_of(total: int, in_bits: bool) -> int:
    return popcount(total) if in_bits else total


@inline
def _add_up(
    rows: Rows,
    occurrences: np.ndarray,
    tally: np.ndarray,
    touched: np.ndarray,
    in_bits: bool,
    noting: bool,
) -> tuple[int, int]:
    seen = scanned = bits = 0
    for place in range(len(occurrences)):
        look_ahead_in_memory(rows, occurrences, place)
        weight = rows.weights[occurrences[place]]
        if in_bits:
            weight, bits = ((2 << (weight - 1)) - 1) << bits, bits + weight
        for item in row_items(rows, occurrences[place]):
            if item >= len(tally):
                break
            if noting:
                touched[np.uint64(seen)] = item
                seen += tally[item] == 0
            tally[item] += weight
            scanned += 1
    return seen, scanned


@inline
def _sweep(tally: np.ndarray, found: np.ndarray, min_count: int, in_bits: bool) -> int:
    frequent = 0
    for first in range(0, len(tally), 64):
        block, kept = span(tally, first, min(len(tally) - first, 64)), 0
        for place in range(len(block)):
            enough = int(count_of(block[place], in_bits) >= min_count)
            block[place] &= -enough
            kept |= enough << place
        while kept:
            found[np.uint64(frequent)] = first + lowest_bit(kept)
            frequent, kept = frequent + 1, kept & (kept - 1)
    return frequent
