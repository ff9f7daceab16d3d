"""Dense numbers for fingerprints, in order of first appearance."""

import numpy as np

from sqlmine.baskets.fingerprints import NO_WORDS, Fingerprints
from sqlmine.baskets.rows import GOLDEN, slots_for
from sqlmine.runtime.intrinsics import prefetch
from sqlmine.runtime.jit import Int32s, Int64s, ReadInt64s, inline, kernel

NO_ROOM = -2
BYTES_PER_ENTRY = 64  # at worst, while it grows
_CACHED_SLOTS = 2**17


class Dictionary:
    """Grows to hold `limit` keys. After that, an unknown key gets the number NO_ROOM."""

    def __init__(self, limit: int, expected: int = 1024) -> None:
        self.size = 0
        self._limit = limit
        self._allocate(min(expected, limit))

    def encode(self, keys: Fingerprints) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, and the rows in which the new keys first appear."""
        numbers, firsts = np.empty(len(keys.low), np.int32), np.empty(len(keys.low), np.int32)
        done, known = 0, self.size
        while True:
            full_size = len(self._low) == self._limit
            self.size, done = _encode(
                *keys, done, self._slots, self._low, self._high, self.size, full_size, numbers,
                firsts[self.size - known :],
            )  # fmt: skip
            if done == len(numbers):
                return numbers, firsts[: self.size - known]
            held = Fingerprints(self._low, self._high if len(keys.high) else NO_WORDS)
            self._allocate(min(4 * self.size, self._limit))
            self.size = 0
            self.encode(held)

    def _allocate(self, capacity: int) -> None:
        self._slots = np.zeros(slots_for(min(2 * capacity, max(capacity, 2**17))), np.int32)
        self._low, self._high = np.empty(capacity, np.int64), np.empty(capacity, np.int64)


class Index:
    """Finds keys among known ones."""

    def __init__(self, known: Fingerprints) -> None:
        room = max(len(known.low), 1)
        self._dictionary = Dictionary(room, room)
        self._positions = self._dictionary.encode(known)[1]

    def find(self, keys: Fingerprints) -> np.ndarray:
        """Each key's first position among the known ones, or -1."""
        numbers = self._dictionary.encode(keys)[0]
        known = (numbers >= 0) & (numbers < len(self._positions))
        return np.append(self._positions, np.int32(-1))[np.where(known, numbers, -1)]


@inline
def _home(low: int, last_slot: int) -> int:
    return (((low ^ (low >> 32)) * GOLDEN) >> 32) & last_slot


@kernel
def _encode(
    lows: ReadInt64s,
    highs: ReadInt64s,
    start: int,
    slots: Int32s,
    known_lows: Int64s,
    known_highs: Int64s,
    size: int,
    full_size: bool,
    numbers: Int32s,
    firsts: Int32s,
) -> tuple[int, int]:
    """Stops early for the table to grow. Returns its size and the first row not done."""
    wide, known, last_slot = len(highs) > 0, size, len(slots) - 1
    for row in range(start, len(lows)):
        low = lows[row]
        if last_slot > _CACHED_SLOTS:
            prefetch(slots, _home(lows[min(row + 16, len(lows) - 1)], last_slot))
        slot = _home(low, last_slot)
        number = slots[slot] - 1
        while number >= 0 and (
            known_lows[number] != low or (wide and known_highs[number] != highs[row])
        ):
            slot = (slot + 1) & last_slot
            number = slots[slot] - 1
        if number < 0:
            if size < len(known_lows):
                number, slots[slot], known_lows[size] = size, size + 1, low
                if wide:
                    known_highs[size] = highs[row]
                firsts[size - known] = row
                size += 1
            elif full_size:
                number = NO_ROOM
            else:
                return size, row
        numbers[row] = number
    return size, len(lows)
