"""What encoded baskets can be asked: how many of them hold some given itemsets.

Kernels answer it in `baskets/counting.py`, and SQL in `miners/sam/counting.py`.
"""

from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from sqlmine.runtime.arrays import to_arrow, to_lists


class Members(NamedTuple):
    """The different items that some itemsets are made of. Such an itemset lists their positions."""

    items: pa.Array  # in the source's type
    groups: np.ndarray | None  # int32: the group in which each is counted. None for all baskets


class HolderTotals(NamedTuple):
    """By itemset, over the baskets that hold it. Zeros where the source lacks the column."""

    customers: np.ndarray  # int64: how many different ones
    values: np.ndarray  # float64: the sum of --value over the itemset's own items


class ItemsetCounter(Protocol):
    """Takes non-empty itemsets. Pass large batches, since each costs a pass over the baskets."""

    def count(self, itemsets: pa.ListArray) -> np.ndarray:
        """The exact int64 count of each."""

    def count_by_band(self, itemsets: pa.ListArray, bands: int) -> np.ndarray:
        """A row for each, with its counts among the baskets of each band of sizes."""

    def holder_totals(self, itemsets: pa.ListArray) -> HolderTotals: ...

    def close(self) -> None:
        """Free the scratch space."""


def band_of(sizes: np.ndarray) -> np.ndarray:
    """The band of each basket size, numbered 0, 1, 2, ... Up to 8 it is the size itself.

    Sizes are in one band if they have the same length and three leading digits in binary.
    """
    dropped_digits = np.maximum(np.frexp(sizes)[1] - 3, 0)
    return 4 * dropped_digits + (sizes >> dropped_digits)


def in_groups(
    items: pa.Array, offsets: np.ndarray, positions: np.ndarray, groups: np.ndarray
) -> tuple[Members, pa.ListArray]:
    """Lists of positions in `items`, each to be counted in one group, as a counter takes them."""
    keys = np.repeat(groups.astype(np.int64), np.diff(offsets)) * len(items) + positions
    if (possible := int(keys.max(initial=0)) + 1) <= len(keys):  # no sort is needed
        used = np.bincount(keys, minlength=possible) > 0
        keys, members = np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[keys]
    else:
        keys, inverse = np.unique(keys, return_inverse=True)
        members = inverse.astype(np.int32)
    group, position = np.divmod(keys, len(items))
    lists = to_lists(offsets.astype(np.int32), members)
    return Members(items.take(to_arrow(position)), group.astype(np.int32)), lists
