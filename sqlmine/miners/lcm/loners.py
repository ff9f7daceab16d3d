"""A shortcut for sparse baskets, in which most items are frequent only with the commonest ones.

In its basket such an item is a *loner*. Its row in its own conditional database is a subset of the
commonest items, so it fits a mask, and no other root needs it. Taking the loners out leaves short
rows, many of them equal, for the general projection.
"""

import numpy as np

from sqlmine.baskets.dictionary import Dictionary
from sqlmine.baskets.fingerprints import NO_WORDS, Fingerprints
from sqlmine.baskets.merging import merged
from sqlmine.baskets.rows import Rows, empty_rows, first_rows, row_items
from sqlmine.miners.lcm.pairs import Pairs, may_be_frequent
from sqlmine.runtime.intrinsics import lowest_bit, span
from sqlmine.runtime.jit import Bytes, Int64s, kernel

_COMMONEST = 32  # of each group; their mask and a root share a word


def split_off_loners(rows: Rows, first_of_group: np.ndarray, pairs: Pairs) -> tuple[Rows, Rows]:
    """The rows without their loners, and the loners' own rows with the loner last.

    Both are merged, and the latter ascend by their loners.
    """
    rest = empty_rows(len(rows.weights), len(rows.items) + 1)
    keys, weights = np.empty((2, len(rows.items) + 1), np.int64)
    partnered = np.empty(np.diff(rows.offsets).max(), np.uint8)
    kept, loners = _split(rows, first_of_group, pairs, partnered, rest, keys, weights)
    same_as, firsts = Dictionary(loners + 1, loners // 16 + 1).encode(
        Fingerprints(keys[:loners], NO_WORDS)
    )
    totals = np.zeros(len(firsts), np.int64)
    np.add.at(totals, same_as, weights[:loners])
    order = np.argsort(keys := keys[firsts])
    own = empty_rows(len(keys), int(np.bitwise_count(keys.astype(np.uint32)).sum()) + len(keys))
    _spell(keys[order], first_of_group, own)
    return merged(first_rows(rest, kept)), own._replace(weights=totals[order])


@kernel
def _split(
    rows: Rows,
    first_of_group: Int64s,
    pairs: Pairs,
    partnered: Bytes,
    rest: Rows,
    keys: Int64s,
    weights: Int64s,
) -> tuple[int, int]:
    """A loner's key is its number above its mask. Returns how many rows and keys were written."""
    kept = end = loners = 0
    for row in range(len(rows.weights)):
        items, weight = row_items(rows, row), rows.weights[row]
        first, common = first_of_group[items[0]], 0
        while common < len(items) and items[common] < first + _COMMONEST:
            rest.items[np.uint64(end)] = items[common]
            common, end = common + 1, end + 1
        others = span(items, common, len(items) - common)
        for place in range(len(others)):
            base, found = pairs.bases[others[place]], False
            for before in range(place):
                frequent = may_be_frequent(pairs, base + others[before])
                partnered[before] |= frequent
                found |= frequent
            partnered[place] = found
        for place in range(len(others)):
            item, mask = others[place], 0
            for each in span(items, 0, common):
                mask |= may_be_frequent(pairs, pairs.bases[item] + each) << (each - first)
            keys[np.uint64(loners)], weights[np.uint64(loners)] = (
                np.int64(item) << 32 | mask,
                weight,
            )
            rest.items[np.uint64(end)] = item
            loners, end = loners + 1 - partnered[place], end + partnered[place]
        rest.offsets[kept + 1], rest.weights[kept] = end, weight
        kept += end > rest.offsets[kept]
    return kept, loners


@kernel
def _spell(keys: Int64s, first_of_group: Int64s, rows: Rows) -> None:
    end = 0
    for row in range(len(keys)):
        root, mask = keys[row] >> 32, keys[row] & 0xFFFFFFFF
        while mask:
            rows.items[end] = first_of_group[root] + lowest_bit(mask)
            end, mask = end + 1, mask & (mask - 1)
        rows.items[end] = root
        rows.offsets[row + 1] = end = end + 1
