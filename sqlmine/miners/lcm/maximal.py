"""Maximal sets of a table that is too large for memory, from partitions without the rarer items.

Such partitions are as small as those for all itemsets. What is maximal in one is a candidate, and
a candidate is maximal in the whole table unless another one holds it.
"""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.baskets.counting import count_itemsets
from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.rows import Rows
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.miners.lcm.cubes import Cubes
from sqlmine.miners.lcm.in_memory import fits, search_budget
from sqlmine.miners.lcm.kernels.frames import ALL
from sqlmine.miners.lcm.partitions import partition
from sqlmine.miners.lcm.solve import solve
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.runtime.arrays import from_lists
from sqlmine.runtime.workspace import Workspace

_CANDIDATES_SHARE = 1 / 8  # of the budget, for one partition's; it also bounds the comparing


def solve_maximal(
    task: Task, goal: Goal, earlier: Iterable[pa.RecordBatch], workspace: Workspace, waves: int
) -> Iterator[np.ndarray]:
    """As `solve`, with no limit on the size. `earlier` is all that the task's other items own."""
    budget = search_budget(workspace)
    if len(task.roots) and not fits(task, budget, workspace.threads):
        known = _Itemsets(task, workspace)
        known.add(earlier)
        parts = partition(task, replace(goal, target=ALL), workspace, budget)
        # A set can lie only in one of a rarer root, so those come first.
        while parts and (found := _candidates(parts[-1], goal, workspace)) is not None:
            part = parts.pop()
            part.table.discard()
            if found:
                cubes = Cubes.measure(np.concatenate(found), goal.min_size, goal.max_size)
                found.clear()
                cubes = _sifted(cubes, known, _Itemsets(task, workspace))
                known.add(cubes.expand())
                goal.found(cubes.packed())
                del cubes
            yield part.roots
        for table in (known.table, *(part.table for part in parts)):
            table.discard()
        if not parts:
            return
        # With so many candidates the search is the cost, and the rarer items shorten it.
        roots = np.concatenate([part.roots for part in parts])
        task = replace(task, roots=roots, share=sum(part.share for part in parts))
    yield from solve(task, goal, workspace, waves)


def _candidates(part: Task, goal: Goal, workspace: Workspace) -> list[np.ndarray] | None:
    """Arrays of cubes, or None if they are too many."""
    found: list[np.ndarray] = []
    room, lock = _CANDIDATES_SHARE * workspace.budget(), threading.Lock()

    def keep(words: np.ndarray) -> None:
        nonlocal room
        with lock:
            room -= words.nbytes
            if room >= 0:
                found.append(words.copy())

    for _ in solve(part, replace(goal, found=keep, go_on=lambda work: room >= 0), workspace):
        if room < 0:
            break
    return found if room >= 0 else None


class _Itemsets:
    """Itemsets as the baskets of a table on disk, in which others can be counted."""

    def __init__(self, task: Task, workspace: Workspace) -> None:
        self.table = OccurrenceTable(workspace.scratch)
        self._codes, self._workspace = task.labels >> 1, workspace
        self._recode = Recoding(self._codes)

    def add(self, batches: Iterable[pa.RecordBatch]) -> None:
        for batch in batches:
            offsets, codes = from_lists(batch["codes"])
            starts = (offsets - offsets[0]).astype(np.int64)
            rows = Rows(
                starts, codes[offsets[0] : offsets[-1]].copy(), np.ones(len(batch), np.int64)
            )
            self.table.append(self._recode(rows))

    def holding(self, cubes: Cubes) -> np.ndarray:
        """For each cube, how many of the itemsets hold it."""
        if not len(cubes.starts):
            return np.zeros(0, np.int64)
        lists = pa.concat_arrays([batch["codes"] for batch in cubes.expand()])
        return count_itemsets([self.table], self._codes, lists, self._workspace)[:, 0]


def _sifted(candidates: Cubes, known: _Itemsets, rivals: _Itemsets) -> Cubes:
    """Those that lie neither in a known itemset nor in one another. `rivals` is empty."""
    candidates = candidates.where(known.holding(candidates) == 0)
    rivals.add(candidates.expand())
    candidates = candidates.where(rivals.holding(candidates) == 1)
    rivals.table.discard()
    return candidates
