"""Turns reported prefixes into itemsets.

A prefix and its perfect extensions are a family: the prefix with any subset of them has the same
count. The database reports families, as masks over an alphabet, and they are spelled out here.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.mined import APPROXIMATE_ITEMSETS, ITEMSETS
from sqlmine.options import Options
from sqlmine.runtime.arrays import from_lists, to_arrow, to_lists
from sqlmine.sam.work import column

_CODES_PER_BATCH = 2**20
_BEYOND_ANY_LIMIT = 2**64


@dataclass
class Ragged:
    offsets: np.ndarray
    values: np.ndarray

    @classmethod
    def of_lengths(cls, lengths: np.ndarray) -> "Ragged":
        offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        return cls(offsets, np.empty(offsets[-1], np.int32))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    def matrix(self, rows: np.ndarray, width: int) -> np.ndarray:
        """Of rows that all have this length."""
        return self.values[self.offsets[rows, None] + np.arange(width)]


class Bases:
    """The prefixes of one wide level, by number. Narrow prefixes extend them by bits."""

    def __init__(self, prefixes: pa.Table, letters: pa.Table, codes: np.ndarray) -> None:
        def coded(name: str) -> Ragged:
            offsets, ranks = from_lists(prefixes[name].combine_chunks())
            return Ragged(offsets, codes[ranks])

        self._groups = column(prefixes, "group_id").astype(np.int32)
        self._chosen, self._perfect = coded("chosen"), coded("perfect")
        self._perfect_lengths = self._perfect.lengths
        owners = column(letters, "base")
        self._alphabets = Ragged.of_lengths(np.bincount(owners, minlength=len(prefixes)))
        places = self._alphabets.offsets[owners] + column(letters, "place")
        self._alphabets.values[places] = codes[column(letters, "rank")]

    def families(self, reported: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
        """Of reported prefixes that have `size` items each."""
        longest = size + int(self._perfect_lengths[column(reported, "base")].max(initial=0))
        step = max(1, _CODES_PER_BATCH // max(longest, 1))
        for start in range(0, len(reported), step):
            rows = reported.slice(start, step)
            bases = column(rows, "base")
            yield pa.record_batch(
                {
                    "group": to_arrow(self._groups[bases]),
                    "chosen": self._spelled(self._chosen, bases, column(rows, "chosen")),
                    "perfect": self._spelled(self._perfect, bases, column(rows, "perfect")),
                    "count": rows["count"],
                    "score": rows["weighted" if "weighted" in rows.schema.names else "count"],
                }
            )

    def _spelled(self, own: Ragged, bases: np.ndarray, masks: np.ndarray) -> pa.ListArray:
        """Each base's own codes, followed by those of the mask's bits."""
        starts = own.offsets[bases]
        lengths = own.offsets[bases + 1] - starts
        spelled = Ragged.of_lengths(lengths + np.bitwise_count(masks))
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        places = np.repeat(spelled.offsets[:-1], lengths) + within
        spelled.values[places] = own.values[np.repeat(starts, lengths) + within]

        places, alphabets = spelled.offsets[:-1] + lengths, self._alphabets.offsets[bases]
        while masks.any():
            if not masks.all():
                left = np.flatnonzero(masks)
                masks, places, alphabets = masks[left], places[left], alphabets[left]
            below = masks - 1
            letters = alphabets + np.bitwise_count(below & ~masks)
            spelled.values[places] = self._alphabets.values[letters]
            masks, places = masks & below, places + 1
        return to_lists(spelled.offsets.astype(np.int32), spelled.values)


def members(families: pa.RecordBatch, options: Options) -> np.ndarray:
    """How many itemsets each family stands for, as floats, which cannot overflow."""
    size = len(families["chosen"][0])
    extensions = Ragged(*from_lists(families["perfect"])).lengths
    by_extensions = np.zeros(extensions.max() + 1)
    for available in np.flatnonzero(np.bincount(extensions)).tolist():
        for added in _additions(size, available, options):
            by_extensions[available] += min(math.comb(available, added), _BEYOND_ANY_LIMIT)
            if by_extensions[available] >= _BEYOND_ANY_LIMIT:
                break
    return by_extensions[extensions]


def itemsets(families: pa.RecordBatch, options: Options) -> Iterator[pa.RecordBatch]:
    size = len(families["chosen"][0])
    chosen, perfect = (Ragged(*from_lists(families[name])) for name in ("chosen", "perfect"))
    extensions = perfect.lengths
    schema = APPROXIMATE_ITEMSETS if options.approximate else ITEMSETS
    measures = [column(families, name) for name in ("count", "score")[: len(schema) - 1]]
    for available in np.flatnonzero(np.bincount(extensions)).tolist():
        rows = np.flatnonzero(extensions == available)
        fixed, optional = chosen.matrix(rows, size), perfect.matrix(rows, available)
        for added in _additions(size, available, options):
            width = size + added
            for picks in _subsets(available, added, _CODES_PER_BATCH // (width * len(rows)) + 1):
                codes = np.empty((len(rows), len(picks), width), np.int32)
                codes[:, :, :size] = fixed[:, None, :]
                codes[:, :, size:] = optional[:, picks]
                codes.sort(axis=2)
                offsets = np.arange(0, codes.size + 1, width, dtype=np.int32)
                repeated = (to_arrow(np.repeat(values[rows], len(picks))) for values in measures)
                yield pa.record_batch([to_lists(offsets, codes.ravel()), *repeated], schema=schema)


def _additions(size: int, available: int, options: Options) -> range:
    """How many perfect extensions a prefix of this size may take."""
    fewest = max(options.min_size - size, 0 if options.target == "all" else available)
    most = min(available, options.max_size - size) if options.max_size else available
    return range(fewest, most + 1)


def _subsets(among: int, size: int, most: int) -> Iterator[np.ndarray]:
    """All subsets of range(among) with `size` members, one a row, in batches of `most`."""
    if size in (0, among):
        yield np.arange(size)[None, :]
        return
    # The combinatorial number system: member p of a subset is p + gap, and adds C(p + gap, p + 1)
    # to the subset's number.
    worth = [np.arange(among - size + 1)]
    while len(worth) < size:
        worth.append(np.cumsum(worth[-1]))
    total = math.comb(among, size)
    for first in range(0, total, most):
        numbers = np.arange(first, min(first + most, total))
        picks = np.empty((len(numbers), size), np.intp)
        for place in reversed(range(size)):
            gaps = np.searchsorted(worth[place], numbers, "right") - 1
            picks[:, place] = place + gaps
            numbers -= worth[place][gaps]
        yield picks
