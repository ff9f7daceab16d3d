"""Renumbering the items of rows, and dropping those that get no new number."""

import numpy as np

from sqlmine.baskets.merging import sorted_and_merged
from sqlmine.baskets.rows import DROPPED, Rows, empty_rows, first_rows, row_items
from sqlmine.runtime.jit import Int32s, Int64s, kernel

# Higher numbers are searched for, so that memory follows the items kept and not those dropped.
_DIRECT_LOOKUPS = 2**20


class Recoding:
    """Item `old[i]` becomes item `new[i]`, by default i, among so many new items."""

    def __init__(self, old: np.ndarray, new: np.ndarray | None = None, items: int = 0) -> None:
        order = np.argsort(old).astype(np.int32)
        self._old, self._new = old[order].astype(np.int32), order
        if new is not None:
            self._new = new[order].astype(np.int32)
        self.items = items or len(old)
        self._direct = np.full(min(old.max(initial=0) + 1, _DIRECT_LOOKUPS), DROPPED, np.int32)
        low = self._old < len(self._direct)
        self._direct[self._old[low]] = self._new[low]

    def __call__(self, rows: Rows, chosen: np.ndarray | None = None) -> Rows:
        """All rows or the chosen ones, renumbered: sorted, merged, none empty or of no weight."""
        chosen = np.arange(len(rows.weights)) if chosen is None else chosen
        recoded = empty_rows(len(chosen), len(rows.items))
        count = _recode(rows, chosen, self._direct, self._old, self._new, recoded)
        return sorted_and_merged(first_rows(recoded, count), self.items)

    def each(self, items: np.ndarray) -> np.ndarray:
        """The new number of each item, or DROPPED."""
        places = np.searchsorted(self._old, items)
        known = np.append(self._old, DROPPED)[places] == items
        return np.where(known, np.append(self._new, DROPPED)[places], DROPPED).astype(np.int32)


@kernel
def _recode(rows: Rows, chosen: Int64s, direct: Int32s, old: Int32s, new: Int32s, out: Rows) -> int:
    count = 0
    for row in chosen:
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
