"""The test: how strongly a count speaks against two parts being independent in each band."""

import math
from typing import NamedTuple

import numpy as np

from sqlmine.mined import Catalog
from sqlmine.runtime.jit import Floats, Int32s, Int64s, Matrix, kernel

LARGEST_SIZE = 8  # of a tested itemset
_FALSE_ALARM_CHANCE = 0.05  # of any false finding at all


class BandRows(NamedTuple):
    """Counts of baskets for each of some tests: those of test t are `table[rows[t]]`, by band."""

    table: Matrix
    rows: Int32s


def required_evidence(catalog: Catalog) -> np.ndarray:
    """By size. It allows for every itemset that could have been tested, with all of its splits."""
    groups, items = int(np.count_nonzero(~catalog.skipped)), catalog.distinct_items
    tests = (groups * math.comb(items, size) * 2**size for size in range(LARGEST_SIZE + 1))
    return np.array([math.log(max(each, 1) / _FALSE_ALARM_CHANCE) for each in tests])


@kernel
def weigh_split(
    counts: Int64s,
    size: int,
    one: BandRows,
    other: BandRows,
    baskets: BandRows,
    expected: Floats,
    evidence: Floats,
) -> None:
    """Raise `expected` and lower `evidence` to what one split of each itemset gives.

    The evidence is the exponent of Bennett's inequality. Smaller baskets than `size` cannot hold
    both parts, so their bands are left out.
    """
    for test in range(len(counts)):
        mean = variance = 0.0
        for band in range(size, baskets.table.shape[1]):
            a, b = (
                float(one.table[one.rows[test], band]),
                float(other.table[other.rows[test], band]),
            )
            if a and b:
                n = float(baskets.table[baskets.rows[test], band])
                mean += a * b / n
                if n > 1:
                    variance += a * b * ((n - a) * (n - b)) / (n * n * (n - 1))
        excess, found = counts[test] - mean, 0.0
        if excess > 0 and variance > 0:
            found = (variance + excess) * math.log1p(excess / variance) - excess
        expected[test], evidence[test] = max(expected[test], mean), min(evidence[test], found)
