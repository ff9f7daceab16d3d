"""Roughly how many itemsets there are, from a search that skips small branches at random."""

import threading
from dataclasses import replace

import numpy as np

from sqlmine.miners.lcm.cubes import Cubes
from sqlmine.miners.lcm.solve import solve
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.runtime.workspace import Workspace

_LEAST_WORK = 2**27
_THINNINGS = (0, 4, 8, 12, 18, 26, 40, 60)


class Estimator:
    """Ask for thresholds in falling order. Each gets the least thinning that ends in time."""

    def __init__(self, task: Task, goal: Goal, workspace: Workspace) -> None:
        self._task, self._goal, self._workspace = task, goal, workspace
        self._thinnings = list(_THINNINGS)
        # The first level is never thinned, and takes a few passes over the table.
        self._allowance = _LEAST_WORK + 64 * task.table.items
        self._itemsets, self._work = 0.0, 0
        self._lock = threading.Lock()

    def itemsets(self, min_count: np.ndarray) -> float | None:
        """None if there are too many to tell."""
        while self._thinnings:
            self._itemsets, self._work = 0.0, 0
            goal = replace(
                self._goal,
                min_count=min_count,
                found=self._add,
                thinning=self._thinnings[0],
                go_on=self._go_on,
            )
            for _ in solve(self._task, goal, self._workspace):
                pass
            if self._go_on(0):
                return self._itemsets
            self._thinnings.pop(0)
        return None

    def _add(self, words: np.ndarray) -> None:
        cubes = Cubes.measure(words, self._goal.min_size, self._goal.max_size)
        stands_for = cubes.counts if self._thinnings[0] else 1
        with self._lock:
            self._itemsets += float(np.sum(cubes.itemsets * stands_for))

    def _go_on(self, work: int) -> bool:
        with self._lock:
            self._work += work
            return self._work <= self._allowance
