"""Cubes, and the itemsets that they stand for.

A cube is a prefix and its perfect extensions: the prefix with any subset of them has the same
count. The database reports cubes, as masks over an alphabet, and they are spelled out here.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from sqlmine.mined import APPROXIMATE_ITEMSETS, ITEMSETS
from sqlmine.miners.sam.work import column
from sqlmine.options import Options
from sqlmine.runtime.arrays import from_lists, pooled, to_arrow, to_lists
from sqlmine.sources.batches import offsets_of

_CODES_PER_BATCH = 2**19
_BEYOND_ANY_LIMIT = 2**64


def coded_bases(
    prefixes: pa.Table, letters: pa.Table, codes: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> pa.RecordBatch:
    """The prefixes of one list level, by number, with their items and alphabets as codes.

    An alphabet has a code for each of its base's `bits`, from the lowest.
    """
    groups = column(prefixes, "group_id")

    def coded(offsets: np.ndarray, ranks: np.ndarray) -> pa.ListArray:
        return to_lists(offsets, codes(np.repeat(groups, np.diff(offsets)), ranks))

    owners, bits = column(letters, "base"), np.zeros(len(groups), np.int64)
    np.bitwise_or.at(bits, owners, column(letters, "item"))
    return pa.record_batch(
        {
            "group": to_arrow(groups.astype(np.int32)),
            "chosen": coded(*from_lists(prefixes["chosen"].combine_chunks())),
            "perfect": coded(*from_lists(prefixes["perfect"].combine_chunks())),
            "alphabet": coded(offsets_of(np.bitwise_count(bits)), column(letters, "rank")),
            "bits": to_arrow(bits),
        }
    )


class Cubes:
    """A batch of cubes. Each is a base, with further `chosen` and `perfect` items as bits."""

    def __init__(self, bases: pa.RecordBatch, reported: pa.RecordBatch, options: Options) -> None:
        self._bases, self._reported, self._options = bases, reported, options
        self._base = column(reported, "base")
        self.groups = column(bases, "group")[self._base]
        self.scores = column(reported, "weighted" if options.approximate else "count")
        # A shape tells how many items a cube has chosen, and how many are perfect.
        own = np.diff(from_lists(bases["perfect"])[0])[self._base]
        chosen, perfect = (np.bitwise_count(column(reported, n)) for n in ("chosen", "perfect"))
        self._shapes = (own + perfect).astype(np.int64) * 64 + chosen

    def members(self) -> np.ndarray:
        """How many itemsets each cube stands for, as floats, which cannot overflow."""
        by_shape = np.bincount(self._shapes).astype(np.float64)
        for shape in np.flatnonzero(by_shape).tolist():
            size, available = self._sizes(shape)
            by_shape[shape] = 0
            for added in self._additions(size, available):
                by_shape[shape] += min(math.comb(available, added), _BEYOND_ANY_LIMIT)
                if by_shape[shape] >= _BEYOND_ANY_LIMIT:
                    break
        return by_shape[self._shapes]

    def itemsets(self, kept: np.ndarray) -> Iterator[pa.RecordBatch]:
        """Of the cubes for which a boolean array is true."""
        rows = np.flatnonzero(kept)
        shapes = self._shapes[rows]
        # NumPy sorts narrow integers by radix.
        order = np.argsort(shapes.astype(np.min_scalar_type(shapes.max(initial=0))), kind="stable")
        for alike in filter(len, np.split(rows[order], np.flatnonzero(np.diff(shapes[order])) + 1)):
            size, available = self._sizes(int(self._shapes[alike[0]]))
            step = _CODES_PER_BATCH // max(size + available, 1) + 1
            for start in range(0, len(alike), step):
                yield from self._listed(alike[start : start + step], size, available)

    def _listed(self, rows: np.ndarray, size: int, available: int) -> Iterator[pa.RecordBatch]:
        fixed = self._spelled("chosen", rows, size)
        optional = self._spelled("perfect", rows, available)
        schema = APPROXIMATE_ITEMSETS if self._options.approximate else ITEMSETS
        measures = [column(self._reported, "count")[rows], self.scores[rows]][: len(schema) - 1]
        for added in self._additions(size, available):
            width = size + added
            for picks in _subsets(available, added, _CODES_PER_BATCH // (width * len(rows)) + 1):
                codes = pooled(len(rows) * len(picks) * width, np.int32)
                block = codes.reshape(len(picks), len(rows), width)
                block[:, :, :size] = fixed.T
                block[:, :, size:] = optional[picks].transpose(0, 2, 1)
                block.sort(axis=2)
                offsets = np.arange(0, len(codes) + 1, width, dtype=np.int32)
                repeated = (to_arrow(np.tile(values, len(picks))) for values in measures)
                yield pa.record_batch([to_lists(offsets, codes), *repeated], schema=schema)

    def _spelled(self, name: str, rows: np.ndarray, length: int) -> np.ndarray:
        """A column for each row: the codes of its mask's bits, and then its base's own."""
        spelled = np.empty((length, len(rows)), np.int32)
        if not length:
            return spelled
        bases, masks = self._base[rows], column(self._reported, name)[rows]
        bits = np.bitwise_count(masks)
        fewest, most = int(bits.min()), int(bits.max())
        if fewest < length:
            offsets, own = from_lists(self._bases[name])
            places = offsets[bases + 1] + np.arange(fewest - length, 0)[:, None]
            spelled[fewest:] = own.take(places, mode="clip")
        starts, letters = from_lists(self._bases["alphabet"])
        starts, used = starts[bases].astype(np.int64), column(self._bases, "bits")[bases]
        for place in range(most):
            below = masks - 1
            codes = letters.take(starts + np.bitwise_count(below & ~masks & used), mode="clip")
            np.copyto(spelled[place], codes, where=place < fewest or masks != 0)
            masks &= below
        return spelled

    def _sizes(self, shape: int) -> tuple[int, int]:
        """All bases of a level have chosen equally many items."""
        return len(self._bases["chosen"][0]) + shape % 64, shape // 64

    def _additions(self, size: int, available: int) -> range:
        """How many perfect extensions a prefix of this size may take."""
        options = self._options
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
