"""Holds the cubes that a search reports, and counts their itemsets before any is spelled out."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sqlmine.mined import Catalog, Sink, check_itemset_limit
from sqlmine.miners.sam.cubes import Cubes
from sqlmine.miners.sam.thresholds import reaches
from sqlmine.runtime import shares
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.top_k import TopKThreshold

_BATCH_BYTES = 2**21


class Findings:
    def __init__(self, catalog: Catalog, least: np.ndarray, workspace: Workspace) -> None:
        self._catalog, self._workspace, self._options = catalog, workspace, workspace.options
        # Bases, each followed by what was reported under them.
        self._held = Spool(
            pa.schema([]), workspace.scratch, shares.MiningInSql.cubes.of(workspace.memory_limit)
        )
        self._bases_at: list[int] = []
        self._itemsets = np.zeros(len(least))
        self.best = TopKThreshold(self._options.top_k, least)

    def begin(self, bases: pa.RecordBatch) -> None:
        """What is added from now on refers to these bases."""
        self._bases = bases
        self._bases_at.append(len(self._held))
        self._held.append(bases)

    def add(self, reported: pa.RecordBatch) -> None:
        cubes = Cubes(self._bases, reported, self._options)
        members = cubes.members()
        self._held.append(reported)
        self.best.add(cubes.groups, cubes.scores, members)
        np.add.at(self._itemsets, cubes.groups, members)
        sure = np.minimum(self._itemsets, self._options.top_k or np.inf)
        check_itemset_limit(sure, self._catalog, self._options)

    def emit(self, groups: np.ndarray, sink: Sink) -> None:
        """Pass on the itemsets of these groups, given as a mask, that reach their threshold."""
        least = self.best.least()

        def kept(cubes: Cubes) -> np.ndarray:
            return groups[cubes.groups] & reaches(cubes.scores, least[cubes.groups])

        def spell(cubes: Cubes) -> None:
            itemsets = cubes.itemsets(kept(cubes))
            for batch in joined_to(_BATCH_BYTES, itemsets, pa.concat_batches):
                self._workspace.check()
                sink(batch)

        if self._options.top_k:  # ties can be any number
            self._itemsets[:] = 0
            for cubes in self._cubes():
                np.add.at(self._itemsets, cubes.groups, cubes.members() * kept(cubes))
            check_itemset_limit(self._itemsets, self._catalog, self._options)
        self._workspace.each(spell, self._cubes())
        self._held.clear()

    def _cubes(self) -> Iterator[Cubes]:
        for first, end in pairwise([*self._bases_at, len(self._held)]):
            if end > first + 1:
                bases, reports = self._held[first], (self._held[at] for at in range(first + 1, end))
                for reported in joined_to(2 * _BATCH_BYTES, reports, pa.concat_batches):
                    yield Cubes(bases, reported, self._options)
