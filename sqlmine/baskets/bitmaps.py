"""How weighted rows lie in bitmaps.

A row has one bit for each 1 in its weight. Bits of equal value fill whole words, a *class*, so
a count is the sum over words of popcount(word) << shift.
"""

import numpy as np

from sqlmine.baskets.rows import Rows, fill, row_items
from sqlmine.runtime.intrinsics import lowest_bit, popcount
from sqlmine.runtime.jit import Int64s, inline, kernel


@kernel
def plan_classes(weights: Int64s, classes: Int64s) -> int:
    """Set `classes` to the first bit of each class, and return a bitmap's width in words."""
    fill(classes, 0)
    odd = 0
    for weight in weights:
        odd += weight & 1
        weight &= ~1
        while weight:
            classes[lowest_bit(weight)] += 1
            weight &= weight - 1
    classes[0] = odd
    width = 0
    for shift in range(len(classes)):
        classes[shift], width = 64 * width, width + ((classes[shift] + 63) >> 6)
    return width


@kernel
def write_shifts(classes: Int64s, shifts: Int64s) -> None:
    shift = 0
    for word in range(len(shifts)):
        while shift < 63 and classes[shift + 1] <= 64 * word:
            shift += 1
        shifts[word] = shift


@kernel
def fill_bitmaps(rows: Rows, classes: Int64s, bits: Int64s, width: int) -> None:
    """Set the rows' bits in zeroed bitmaps, one of `width` words for each item."""
    for row in range(len(rows.weights)):
        weight = rows.weights[row]
        while weight:
            place = classes[lowest_bit(weight)]
            classes[lowest_bit(weight)] += 1
            weight &= weight - 1
            word, bit = place >> 6, 1 << (place & 63)
            for item in row_items(rows, row):
                bits[item * width + word] |= bit


@inline
def count_common(tids: np.ndarray, bitmap: np.ndarray, shifts: np.ndarray) -> int:
    count = 0
    for word in range(len(tids)):
        count += popcount(tids[word] & bitmap[word]) << shifts[word]
    return count


@inline
def intersect(tids: np.ndarray, bitmap: np.ndarray, out: np.ndarray) -> None:
    for word in range(len(tids)):
        out[word] = tids[word] & bitmap[word]
