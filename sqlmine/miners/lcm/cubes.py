"""Hypercube decomposition: a cube is a set with optional items, and stands for all its choices.

Cubes lie in a flat array, each as its count, its length and its ascending labels.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.baskets.rows import fill
from sqlmine.mined import ITEMSETS
from sqlmine.miners.lcm.kernels.frames import OPTIONAL
from sqlmine.runtime.arrays import pooled, to_arrow, to_lists
from sqlmine.runtime.intrinsics import BLOCK, copy_block, span
from sqlmine.runtime.jit import Floats, Int32s, Int64s, inline, kernel

_ITEMS_PER_BATCH = 2**19
_BEYOND_ANY_LIMIT = 1e30


class Cubes(NamedTuple):
    words: np.ndarray
    starts: np.ndarray  # where each cube lies in the words
    itemsets: np.ndarray  # how many itemsets of an allowed size it holds, as a float
    items: np.ndarray  # the sum of their sizes
    min_size: int
    max_size: int

    @classmethod
    def measure(cls, words: np.ndarray, min_size: int, max_size: int) -> Cubes:
        most = len(words) // 3
        starts, itemsets, items = (pooled(most, kind) for kind in (np.int64, float, float))
        found = _measure(words, min_size, max_size, starts, itemsets, items)
        return cls(words, starts[:found], itemsets[:found], items[:found], min_size, max_size)

    @property
    def counts(self) -> np.ndarray:
        return self.words[self.starts]

    @property
    def first_codes(self) -> np.ndarray:
        return self.words[self.starts + 2] >> 1

    def where(self, chosen: np.ndarray) -> Cubes:
        return self._replace(
            starts=self.starts[chosen], itemsets=self.itemsets[chosen], items=self.items[chosen]
        )

    def packed(self) -> np.ndarray:
        """The words of just these cubes."""
        edges = np.zeros(len(self.words) + 1, np.int8)
        edges[self.starts] += 1
        edges[self.starts + 2 + self.words[self.starts + 1]] -= 1
        return self.words[np.cumsum(edges[:-1], dtype=np.int8) > 0]

    def expand(self) -> Iterator[pa.RecordBatch]:
        itemsets, items = int(self.itemsets.sum()), int(self.items.sum())
        longest = int(self.words[self.starts + 1].max(initial=0))
        cursor, choice = np.array([0, -1]), np.empty(3 * longest, np.int64)
        while itemsets:
            # With a spare block, since items are written past the end of an itemset.
            codes = pooled(min(items, _ITEMS_PER_BATCH + longest) + BLOCK, np.int32)
            rows = min(itemsets, len(codes) * itemsets // items + 1)
            offsets, counts = pooled(rows + 1, np.int32), pooled(rows, np.int64)
            rows = _expand(
                self.words, self.starts, self.min_size, self.max_size, cursor, choice,
                offsets, codes, counts,
            )  # fmt: skip
            lists = to_lists(offsets[: rows + 1], codes[: offsets[rows]])
            itemsets, items = itemsets - rows, items - int(offsets[rows])
            yield pa.record_batch([lists, to_arrow(counts[:rows])], schema=ITEMSETS)


@inline
def _count_optional(labels: np.ndarray) -> int:
    optional = 0
    for place in range(len(labels)):
        optional += labels[place] & OPTIONAL
    return optional


@kernel
def _measure(
    words: Int64s, min_size: int, max_size: int, starts: Int64s, itemsets: Floats, items: Floats
) -> int:
    found = start = 0
    while start < len(words):
        length = words[start + 1]
        optional = _count_optional(span(words, start + 2, length))
        size = length - optional
        itemsets[found] = items[found] = 0.0
        for chosen in range(max(min_size - size, 0), min(max_size - size, optional) + 1):
            ways = 1.0
            for factor in range(min(chosen, optional - chosen)):
                ways = ways * (optional - factor) / (factor + 1)
                if ways > _BEYOND_ANY_LIMIT:
                    break
            itemsets[found] += ways
            items[found] += ways * (size + chosen)
        starts[found] = start
        found += itemsets[found] > 0
        start += 2 + length
    return found


@kernel
def _expand(
    words: Int64s,
    starts: Int64s,
    min_size: int,
    max_size: int,
    cursor: Int64s,
    choice: Int64s,
    offsets: Int32s,
    codes: Int32s,
    counts: Int64s,
) -> int:
    """Fill the output with itemsets. `cursor` holds the cube and how many items are chosen."""
    third = len(choice) // 3
    places, picks, kept = (
        span(choice, 0, third),
        span(choice, third, third),
        span(choice, 2 * third, third),
    )
    rows = end = offsets[0] = 0
    chosen, room = cursor[1], len(codes) - BLOCK
    for cube in range(cursor[0], len(starts)):
        count = words[starts[cube]]
        labels = span(words, starts[cube] + 2, words[starts[cube] + 1])
        optional = _count_optional(labels)
        size = len(labels) - optional
        whole = chosen < 0 and min_size <= size and len(labels) <= max_size and optional < 20
        if (
            whole
            and rows + (1 << optional) <= len(counts)
            and end + ((size + len(labels) << optional) >> 1) <= room
        ):
            _list_by_doubling(labels, size, span(offsets, rows, 0), codes)
            fill(span(counts, rows, 1 << optional), count)
            rows += 1 << optional
            end = offsets[rows]
            continue
        optional = 0
        for place in range(len(labels)):
            places[optional], kept[place] = place, 1 - (labels[place] & OPTIONAL)
            optional += labels[place] & OPTIONAL
        if chosen < 0:
            chosen = _first_choice(picks, max(min_size - size, 0))
        while chosen <= min(max_size - size, optional):
            if rows == len(counts) or end + size + chosen > room:
                cursor[0], cursor[1] = cube, chosen
                return rows
            for pick in span(picks, 0, chosen):
                kept[places[pick]] = 1
            out, written = span(codes, end, 0), 0
            for place in range(len(labels)):
                out[np.uint64(written)] = labels[place] >> 1
                written += kept[place]
            for pick in span(picks, 0, chosen):
                kept[places[pick]] = 0
            end += written
            counts[rows], offsets[rows + 1] = count, end
            rows += 1
            chosen = _next_choice(picks, chosen, optional)
        chosen = -1
    return rows


@inline
def _list_by_doubling(
    labels: np.ndarray, size: int, offsets: np.ndarray, codes: np.ndarray
) -> None:
    """List a whole cube. Each optional item is put into a copy of every itemset before it."""
    end = int(offsets[0])
    for label in labels:
        codes[np.uint64(end)] = label >> 1
        end += 1 - (label & OPTIONAL)
    offsets[1] = end
    listed, tail = 1, size
    for label in labels:
        if not label & OPTIONAL:
            tail -= 1
            continue
        for row in range(listed):
            start, stop = offsets[row], offsets[row + 1]
            end = _copy(codes, start, stop - tail - start, end)
            codes[np.uint64(end)] = label >> 1
            end = _copy(codes, stop - tail, tail, end + 1)
            offsets[np.uint64(listed + row + 1)] = end
        listed *= 2


@inline
def _copy(codes: np.ndarray, source: int, length: int, target: int) -> int:
    """Writes whole blocks, which is faster than stopping exactly. Returns the true end."""
    copy_block(codes, source, target)
    for done in range(BLOCK, length, BLOCK):
        copy_block(codes, source + done, target + done)
    return target + length


@inline
def _first_choice(picks: np.ndarray, chosen: int) -> int:
    for place in range(min(chosen, len(picks))):
        picks[place] = place
    return chosen


@inline
def _next_choice(picks: np.ndarray, chosen: int, optional: int) -> int:
    """Step to the next combination of this size, or else to the first one of the next."""
    moving = chosen - 1
    while moving >= 0 and picks[moving] == optional - chosen + moving:
        moving -= 1
    if moving < 0:
        return _first_choice(picks, chosen + 1)
    picks[moving] += 1
    for place in range(moving + 1, chosen):
        picks[place] = picks[place - 1] + 1
    return chosen
