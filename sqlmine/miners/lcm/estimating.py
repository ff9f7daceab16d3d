"""Roughly how many itemsets there are, from a search that skips small branches at random."""

import math
import threading
from dataclasses import replace

import numpy as np

from sqlmine.mined import Catalog, too_many_itemsets
from sqlmine.miners.lcm.cubes import Cubes
from sqlmine.miners.lcm.solve import solve
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.runtime.workspace import Workspace

_LEAST_WORK = 2**27
_SAFE_SHARE = 0.25  # of --max-itemsets, since estimates are rough
_WORKABLE = 2_000_000  # itemsets, for the advice
_THRESHOLD_STEP = 0.7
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


def refuse_hopeless_search(
    task: Task, goal: Goal, catalog: Catalog, workspace: Workspace, group: int
) -> None:
    """Refuse a search that would pass --max-itemsets, before its itemsets fill the disk.

    Unless an estimate is well below the limit, they are counted without being listed. The message
    names a threshold that would do, and the `group` with the most itemsets so far.
    """
    options, task = workspace.options, replace(task, share=0)

    def estimate(least: np.ndarray) -> float:
        return two_digits(Estimator(task, goal, workspace).itemsets(least))

    if estimate(goal.min_count) < _SAFE_SHARE * options.max_itemsets:
        return
    workspace.progress.note("There are very many itemsets. Counting them before storing more.")
    found, lock = 0.0, threading.Lock()

    def count(words: np.ndarray) -> None:
        nonlocal found
        with lock:
            found += Cubes.measure(words, goal.min_size, goal.max_size).itemsets.sum()

    counting = replace(goal, found=count, go_on=lambda work: found <= options.max_itemsets)
    if all(found <= options.max_itemsets for _ in solve(task, counting, workspace)):
        return
    # From the top down, since high thresholds are quick to estimate.
    advice, least = "", int(task.counts.max())
    while (least := int(least * _THRESHOLD_STEP)) > goal.min_count.min():
        expected = estimate(np.maximum(goal.min_count, least))
        if expected > min(_SAFE_SHARE * options.max_itemsets, _WORKABLE):
            break
        advice = f" With --min-count {least} there are about {expected:,.0f}."
    raise too_many_itemsets(group, catalog, options, advice)


def two_digits(itemsets: float | None) -> float:
    return math.inf if itemsets is None else float(f"{itemsets:.2g}")
