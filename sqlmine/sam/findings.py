"""Holds the families that a search reports, and counts their itemsets before any is spelled out."""

import numpy as np
import pyarrow as pa

from sqlmine.mined import Catalog, Sink, too_many_itemsets
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sam.families import itemsets, members
from sqlmine.sam.thresholds import reaches
from sqlmine.sam.top_k import Best
from sqlmine.sam.work import column

_BATCH_BYTES = 2**21


class Findings:
    def __init__(self, catalog: Catalog, least: np.ndarray, workspace: Workspace) -> None:
        self._catalog, self._options = catalog, workspace.options
        self._families = Spool(pa.schema([]), workspace.scratch, workspace.memory_limit // 32)
        self._itemsets = np.zeros(len(least))
        self.best = Best(self._options.top_k, least)

    def add(self, families: pa.RecordBatch) -> None:
        groups, sizes = column(families, "group"), members(families, self._options)
        self._families.append(families)
        self.best.add(groups, column(families, "score"), sizes)
        np.add.at(self._itemsets, groups, sizes)
        self._refuse_too_many(np.minimum(self._itemsets, self._options.top_k or np.inf))

    def emit(self, groups: np.ndarray, sink: Sink) -> None:
        """Pass on the itemsets of these groups, given as a mask, that reach their threshold."""
        least = self.best.least()

        def kept(families: pa.RecordBatch) -> pa.RecordBatch:
            owners = column(families, "group")
            keep = groups[owners] & reaches(column(families, "score"), least[owners])
            return families if keep.all() else families.filter(to_arrow(keep))

        if self._options.top_k:  # ties can be any number
            self._itemsets[:] = 0
            for families in filter(len, map(kept, self._families)):
                sizes = members(families, self._options)
                np.add.at(self._itemsets, column(families, "group"), sizes)
            self._refuse_too_many(self._itemsets)

        waiting: list[pa.RecordBatch] = []
        held = 0
        for families in filter(len, map(kept, self._families)):
            for batch in itemsets(families, self._options):
                waiting.append(batch)
                held += batch.get_total_buffer_size()
                if held >= _BATCH_BYTES:
                    sink(pa.concat_batches(waiting))
                    waiting, held = [], 0
        if waiting:
            sink(pa.concat_batches(waiting))
        self._families.clear()

    def _refuse_too_many(self, by_group: np.ndarray) -> None:
        if by_group.sum() > self._options.max_itemsets:
            raise too_many_itemsets(self._catalog, int(by_group.argmax()), self._options)
