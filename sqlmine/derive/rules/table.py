"""A hash table from the 128-bit fingerprint of an itemset to its count."""

import numpy as np

from sqlmine.runtime.intrinsics import prefetch
from sqlmine.runtime.jit import Int64s, Matrix, inline, kernel

Prints = Matrix  # two words a row

BYTES_PER_ENTRY = 36
MOST_ENTRIES = 2**30

# A slot is three words: the fingerprint's two, and the count.
_EMPTY = 0  # a subset of a frequent itemset never has this count
_AWAITED = -1
_LOOK_AHEAD = 16


class CountTable:
    """Any number of threads may look up, while none writes."""

    def __init__(self, entries: int) -> None:
        # The spare slots cover chance, when `entries` is one part's expected share of a few.
        # Filling makes the pages resident, so that later budgets allow for them.
        self._words = np.full(3 * (entries * 3 // 2 + 256), _EMPTY, np.int64)

    def store(self, prints: np.ndarray, counts: np.ndarray) -> None:
        _store(self._words, prints, np.array(counts, np.int64))

    def reserve(self, prints: np.ndarray) -> np.ndarray:
        """Make room for counts to come. Gives the positions of the prints that were new."""
        new = np.empty(len(prints), np.int64)
        return new[: _reserve(self._words, prints, new)]

    def look_up(self, prints: np.ndarray) -> np.ndarray:
        counts = np.empty(len(prints), np.int64)
        _look_up(self._words, prints, counts)
        if counts.min(initial=1) < 1:
            raise AssertionError("A subset of a frequent itemset has no count.")
        return counts


@kernel
def _store(words: Int64s, prints: Prints, counts: Int64s) -> None:
    for position in range(len(prints)):
        slot = _find(words, prints, position)
        words[slot], words[slot + 1] = prints[position, 0], prints[position, 1]
        words[slot + 2] = counts[position]


@kernel
def _reserve(words: Int64s, prints: Prints, new: Int64s) -> int:
    found = 0
    for position in range(len(prints)):
        slot = _find(words, prints, position)
        if words[slot + 2] == _EMPTY:
            words[slot], words[slot + 1] = prints[position, 0], prints[position, 1]
            words[slot + 2] = _AWAITED
            new[found] = position
            found += 1
    return found


@kernel
def _look_up(words: Int64s, prints: Prints, counts: Int64s) -> None:
    for position in range(len(prints)):
        counts[position] = words[_find(words, prints, position) + 2]


@inline
def _find(words: np.ndarray, prints: np.ndarray, position: int) -> int:
    """The slot that holds a print, or the empty one where it belongs."""
    upcoming = _home(words, prints[min(position + _LOOK_AHEAD, len(prints) - 1), 0])
    prefetch(words, upcoming)
    prefetch(words, upcoming + 8)
    low, high = prints[position, 0], prints[position, 1]
    slot = _home(words, low)
    while (words[slot] != low or words[slot + 1] != high) and words[slot + 2] != _EMPTY:
        slot = slot + 3 if slot + 3 < len(words) else 0
    return slot


@inline
def _home(words: np.ndarray, low: int) -> int:
    return 3 * ((low & 0xFFFFFFFF) * (len(words) // 3) >> 32)
