"""Exact counts of given itemsets, for the rules of closed and maximal results."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sqlmine.miners.sam.encoding import Encoded
from sqlmine.miners.sam.work import Work, column
from sqlmine.runtime.arrays import from_lists

_LOOKUPS_PER_STATEMENT = 2**23


class Recounter:
    def __init__(self, encoded: Encoded, work: Work) -> None:
        self._work = work
        self._bitmaps = work.create("recount/bitmaps", cells=encoded.cells)
        self._ranks = np.argsort(encoded.codes).astype(np.int32)
        found = work.download(f"SELECT item, count(*) AS blocks FROM {self._bitmaps} GROUP BY item")
        self._blocks = np.zeros(len(encoded.codes), np.int64)
        self._blocks[column(found, "item")] = column(found, "blocks")

    def count(self, batches: Iterable[pa.ListArray]) -> Iterator[np.ndarray]:
        for itemsets in batches:
            counts = np.zeros(len(itemsets), np.int64)
            if len(itemsets):
                self._count_into(counts, *from_lists(itemsets))
            yield counts

    def _count_into(self, counts: np.ndarray, offsets: np.ndarray, codes: np.ndarray) -> None:
        ranks = self._ranks[codes[offsets[0] : offsets[-1]]]
        offsets, sizes = offsets - offsets[0], np.diff(offsets)
        rarest = np.minimum.reduceat(ranks, offsets[:-1])
        statements = np.cumsum(sizes * (self._blocks[rarest] + 8)) // _LOOKUPS_PER_STATEMENT
        edges = [0, *(np.flatnonzero(np.diff(statements)) + 1), len(sizes)]
        for first, end in pairwise(edges):
            owners = np.repeat(np.arange(first, end, dtype=np.int32), sizes[first:end])
            wanted = self._work.upload(
                "wanted",
                itemset=owners,
                size=sizes[owners],
                rarest=rarest[owners],
                item=ranks[offsets[first] : offsets[end]],
            )
            select = self._work.select("recount/itemsets", wanted=wanted, bitmaps=self._bitmaps)
            found = self._work.download(select)
            counts[column(found, "itemset")] = column(found, "count")
            self._work.drop(wanted)
