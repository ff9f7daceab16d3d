"""Branches with few items ahead wait here, until one statement runs all their last rounds."""

import numpy as np

from sqlmine.miners.sam.level import Level
from sqlmine.miners.sam.rounds import Rounds
from sqlmine.miners.sam.work import Work
from sqlmine.options.values import LARGEST_COUNT

FINISHING_ITEMS = 8
_JOINED_BITS = 5


class Finishing:
    """For the mask levels below one set of bases."""

    def __init__(self, rounds: Rounds) -> None:
        self._rounds = rounds
        self._waiting: list[str] = []
        self._cells = 0

    def add(self, level: Level, branches: str, cells: int) -> None:
        rounds = self._rounds
        most_added = (rounds.options.max_size or LARGEST_COUNT) - level.size
        for batch in rounds.batches(branches, "id", cells):
            given = {"databases": level.databases, "branches": batch, "most_added": most_added}
            self._waiting.append(rounds.work.create("finish/rows", **given))
            self._cells += cells
            # With --top-k, what they find now spares the next level work.
            if self._cells >= rounds.batch_cells or rounds.options.top_k:
                self.finish()

    def finish(self) -> None:
        work = self._rounds.work
        if self._waiting:
            rows = " UNION ALL ".join(f"SELECT * FROM {table}" for table in self._waiting)
            found = work.select("finish/itemsets", rows=f"({rows})", subsets=_subsets(work))
            self._rounds.collect(found)
        work.drop(*self._waiting)
        self._waiting, self._cells = [], 0


def _subsets(work: Work) -> str:
    """A table with all values of some `bits`, once for each `subset` of them, and its `size`."""
    if "subsets" not in work.shared:
        every = np.arange(2**_JOINED_BITS)
        bits, subset = np.array(np.nonzero(every[:, None] & every == every), np.int32)
        size = np.bitwise_count(subset).astype(np.int32)
        work.shared["subsets"] = work.upload("subsets", bits=bits, subset=subset, size=size)
    return str(work.shared["subsets"])
