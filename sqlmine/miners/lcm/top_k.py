"""Finding each group's K best itemsets, with a threshold that rises as they are found."""

import threading
from dataclasses import dataclass, replace

import numpy as np

from sqlmine.mined import Catalog
from sqlmine.miners.lcm.cubes import Cubes
from sqlmine.miners.lcm.kernels.frames import MAXIMAL
from sqlmine.miners.lcm.solve import solve
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.options.values import LARGEST_COUNT
from sqlmine.runtime import shares
from sqlmine.runtime.batching import ranges_within
from sqlmine.runtime.workspace import Workspace
from sqlmine.top_k import TopKThreshold

_CUBES_PER_ITEMSET = 8  # past so many for each of the K, the search is lost among ties
_WORDS_AT_ONCE = 2**18


@dataclass
class TopK:
    kth: np.ndarray  # by group; the goal's minimum count where fewer than K itemsets reach that
    # Arrays of cubes, each with the count that its cubes need, by group. None if they were too
    # many to keep; then a second search must find them again.
    cubes: list[tuple[np.ndarray, np.ndarray]] | None


def find_top_k(task: Task, goal: Goal, catalog: Catalog, k: int, workspace: Workspace) -> TopK:
    floor = goal.min_count
    # Maximal sets change with the threshold, so theirs must stay where it is.
    moving = goal.target != MAXIMAL
    guess = np.maximum(floor, _kth_item_counts(task, k, len(floor)) if moving else 0)
    top, open_groups = TopK(floor.copy(), []), np.ones(len(floor), np.bool_)
    while open_groups.any():
        workspace.phase("finding the top-k threshold", 1)
        min_count = np.where(open_groups, guess, LARGEST_COUNT)
        room = 0 if top.cubes is None else shares.Mining.candidates.of(workspace.budget())
        found = _Collector(goal, catalog, k, min_count if moving else min_count.copy(), room)
        for _ in solve(
            task, replace(goal, min_count=min_count, found=found.add, eager=moving), workspace
        ):
            pass
        top.kth = np.maximum(top.kth, found.best.least())
        open_groups &= ~found.best.full & (guess > floor)
        guess = np.maximum(guess // 4, floor)
        if top.cubes is None or found.words is None:
            top.cubes = None
        elif not open_groups.all():
            least = np.where(open_groups, LARGEST_COUNT, top.kth)
            for run in ranges_within(_WORDS_AT_ONCE, [len(words) for words in found.words]):
                top.cubes.append((np.concatenate(found.words[run.start : run.stop]), least))
    return top


def _kth_item_counts(task: Task, k: int, groups: int) -> np.ndarray:
    """A first guess: the count of each group's K-th root, or of its last."""
    group_of = task.groups[task.roots]
    among_best = np.arange(len(group_of)) - np.searchsorted(group_of, group_of) < k
    counts = np.full(groups, LARGEST_COUNT)
    np.minimum.at(counts, group_of[among_best], task.counts[task.roots][among_best])
    return np.where(counts == LARGEST_COUNT, 0, counts)


class _Collector:
    """Raises the search's `min_count` and, while there is `room`, keeps the cubes."""

    def __init__(
        self, goal: Goal, catalog: Catalog, k: int, min_count: np.ndarray, room: int
    ) -> None:
        self.best = TopKThreshold(k, np.zeros(len(min_count), np.int64))
        self.words: list[np.ndarray] | None = []
        self._room, self._cubes_left = room, _CUBES_PER_ITEMSET * k * len(min_count) + 2**16
        self._goal, self._catalog, self._min_count = goal, catalog, min_count
        self._lock = threading.Lock()

    def add(self, words: np.ndarray) -> None:
        cubes = Cubes.measure(words, self._goal.min_size, self._goal.max_size)
        groups, counts = self._catalog.group[cubes.first_codes], cubes.counts
        with self._lock:
            self.best.add(groups, counts, cubes.itemsets)
            if self.words is not None:
                self.words.append(words.copy())
                self._room -= words.nbytes
                self._cubes_left -= len(groups)
                if min(self._room, self._cubes_left) < 0:
                    self.words = None
            if self.best.stale:
                # Only higher counts can change the K-th, so ties need no search unless kept.
                least = self.best.least() + (self.words is None)
                np.maximum(self._min_count, least, out=self._min_count)
