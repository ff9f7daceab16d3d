"""Counts of parts by band. Many itemsets share a part, which is counted once."""

import numpy as np

from sqlmine.baskets.dictionary import BYTES_PER_ENTRY, Dictionary
from sqlmine.counter import ItemsetCounter
from sqlmine.derive.associations.itemsets import SetFingerprints, as_lists

_LEAST_PARTS = 2**10
_BYTES_PER_PART = BYTES_PER_ENTRY + 96  # besides its counts, while it is listed and counted


class BandCounts:
    """Ask for parts with `rows_for` while there is `room`, and then look them up in `table`."""

    def __init__(self, counter: ItemsetCounter, members: int, bands: int, budget: int) -> None:
        self._counter, self._fingerprints = counter, SetFingerprints(members)
        # The counter makes two more copies of the counts.
        self.capacity = max(budget // (_BYTES_PER_PART + 3 * 8 * bands), _LEAST_PARTS)
        self._table = np.empty((self.capacity, bands), np.int64)
        self.forget()

    @property
    def room(self) -> int:
        return self.capacity - self._parts.size

    def forget(self) -> None:
        self._parts = Dictionary(self.capacity)
        self._uncounted: list[np.ndarray] = []

    def rows_for(self, parts: np.ndarray) -> np.ndarray:
        rows, new = self._parts.encode(self._fingerprints(parts))
        if len(new):
            self._uncounted.append(parts[new])
        return rows

    def table(self) -> np.ndarray:
        """If there are new parts, it takes one pass over the baskets."""
        if self._uncounted:
            counts = self._counter.count_by_band(as_lists(self._uncounted), self._table.shape[1])
            self._table[self._parts.size - len(counts) : self._parts.size] = counts
            self._uncounted = []
        return self._table
