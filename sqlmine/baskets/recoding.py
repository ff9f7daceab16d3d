"""Renumbering the items of rows, and dropping those that get no new number."""

import numpy as np

from sqlmine.baskets.merging import sorted_and_merged
from sqlmine.baskets.rows import DROPPED, Rows, empty_rows, first_rows, row_items
from sqlmine.runtime.jit import Int32s, kernel

# Higher numbers are searched for, so that memory follows the items kept and not those dropped.
_DIRECT_LOOKUPS = 2**20


class Recoding:
    """Item `kept[i]` becomes item i."""

    def __init__(self, kept: np.ndarray) -> None:
        self._new = np.argsort(kept).astype(np.int32)
        self._old = kept[self._new].astype(np.int32)
        self._direct = np.full(min(kept.max(initial=0) + 1, _DIRECT_LOOKUPS), DROPPED, np.int32)
        low = self._old < len(self._direct)
        self._direct[self._old[low]] = self._new[low]

    def __call__(self, rows: Rows) -> Rows:
        """The rows under the new numbers: sorted, merged, and none empty or of no weight."""
        recoded = empty_rows(len(rows.weights), len(rows.items))
        count = _recode(rows, self._direct, self._old, self._new, recoded)
        return sorted_and_merged(first_rows(recoded, count), len(self._old))


@kernel
def _recode(rows: Rows, direct: Int32s, old: Int32s, new: Int32s, out: Rows) -> int:
    count = 0
    for row in range(len(rows.weights)):
        end = out.offsets[count]
        for item in row_items(rows, row):
            number = DROPPED
            if item < len(direct):
                number = direct[item]
            elif len(old) and item <= old[-1]:
                low, high = 0, len(old) - 1
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (middle + 1, high) if old[middle] < item else (low, middle)
                if old[low] == item:
                    number = new[low]
            out.items[end] = number
            end += number != DROPPED
        if end > out.offsets[count] and rows.weights[row]:
            out.weights[count] = rows.weights[row]
            count += 1
            out.offsets[count] = end
    return count
