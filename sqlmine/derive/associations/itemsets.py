"""Itemsets of one size as the rows of a matrix, in which a part is a choice of columns."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.baskets.fingerprints import Fingerprints
from sqlmine.derive.associations.evidence import LARGEST_SIZE
from sqlmine.runtime.arrays import from_lists, to_arrow, to_lists, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool


class Tested(NamedTuple):
    """Itemsets of one size, with what their splits have shown so far."""

    codes: np.ndarray  # int32, a row for each
    itemset_id: np.ndarray
    count: np.ndarray  # type: ignore[assignment]
    expected: np.ndarray
    evidence: np.ndarray

    @property
    def size(self) -> int:
        return self.codes.shape[1]

    def where(self, chosen: np.ndarray | slice) -> Tested:
        return Tested(*(column[chosen] for column in self))

    def batch(self) -> pa.RecordBatch:
        columns = map(to_arrow, self[1:])
        return pa.record_batch([as_lists([self.codes]), *columns], names=self._fields)


def untested(itemsets: Spool, least_size: int, wave_bytes: int) -> Iterator[list[Tested]]:
    """The staged itemsets that the test applies to, in waves of about so many bytes."""
    first_id = 1
    for batch in joined_to(wave_bytes, itemsets, pa.concat_batches):
        counts = to_numpy(batch["count"], np.int64)
        yield [
            Tested(
                codes,
                first_id + rows,
                counts[rows],
                np.zeros(len(rows)),
                np.full(len(rows), np.inf),
            )
            for rows, codes in by_size(batch["codes"], least_size)
        ]
        first_id += len(batch)


def by_size(lists: pa.ListArray, least_size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each size that occurs: the positions of such lists, and their values as a matrix."""
    offsets, values = from_lists(lists)
    sizes = np.diff(offsets)
    for size in range(least_size, LARGEST_SIZE + 1):
        if len(rows := np.flatnonzero(sizes == size)):
            yield rows, values[offsets[rows, None] + np.arange(size)]


def as_lists(matrices: Iterable[np.ndarray]) -> pa.ListArray:
    """The rows of these matrices, one after another."""
    lists = (
        to_lists(np.arange(0, each.size + 1, each.shape[1], dtype=np.int32), each.reshape(-1))
        for each in matrices
    )
    return pa.concat_arrays(list(lists))


class SetFingerprints:
    """Gives each row of a matrix 128 bits, the sum of a random word for each of its values."""

    def __init__(self, values: int) -> None:
        self._words = np.random.default_rng().integers(-(2**63), 2**63, (2, values))

    def __call__(self, sets: np.ndarray) -> Fingerprints:
        return Fingerprints(*(reduce(np.add, map(lane.take, sets.T)) for lane in self._words))
