"""A self-contained share of the search, and what is asked of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.rows import Rows, tally
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.miners.lcm.kernels.frames import ALL, MAXIMAL, OPTIONAL
from sqlmine.runtime.workspace import Workspace


@dataclass(frozen=True)
class Goal:
    target: int
    min_size: int
    max_size: int
    min_count: np.ndarray  # by group; `found` may raise it
    found: Callable[[np.ndarray], None]  # takes an array of cubes, from any thread
    eager: bool = False  # report early and start with the likely best, to raise `min_count` soon
    # For estimates. A branch with n inside items is searched with a chance of 2**(n - thinning),
    # and a cube's count tells how many cubes it stands for.
    thinning: int = 0
    go_on: Callable[[int], bool] = lambda work: True  # told of the work done, it may give up


@dataclass(frozen=True)
class Task:
    """Owns the itemsets that hold the prefix and whose last further item is among the roots."""

    table: OccurrenceTable  # the baskets that hold the prefix
    prefix: np.ndarray  # a cube's labels
    labels: np.ndarray  # by item
    counts: np.ndarray  # by item
    groups: np.ndarray  # by item
    roots: np.ndarray  # ascending items
    share: float  # of the whole run, for the progress bar
    by_root: bool = False  # each row belongs to one root alone, which is its last item

    def share_of(self, roots: np.ndarray) -> float:
        return self.share * len(roots) / len(self.roots)


def conditional_task(
    task: Task,
    root: int,
    occurrences: Callable[[], Iterable[Rows]],
    goal: Goal,
    workspace: Workspace,
) -> Task:
    """One step of the search on disk, for a root whose rows are too many for memory."""
    counts = np.zeros(len(task.labels), np.int64)
    for rows in occurrences():
        workspace.check()
        tally(rows, 0, counts)
    total, counts[root] = counts[root], 0
    if goal.target == ALL:
        counts[root:] = 0
    perfect = counts == total
    live = np.flatnonzero((counts >= goal.min_count[task.groups[root]]) & ~perfect)
    cube = np.sort(
        np.concatenate([task.prefix, [task.labels[root] & ~OPTIONAL], task.labels[perfect]])
    )
    owned = not perfect[root:].any()
    if owned and (goal.target != MAXIMAL or not len(live)):
        goal.found(np.concatenate([[1 if goal.thinning else total, len(cube)], cube]))

    extending = owned and np.count_nonzero(cube & OPTIONAL == 0) < goal.max_size
    roots = np.arange(np.count_nonzero(live < root) if extending else 0, dtype=np.int32)
    table = OccurrenceTable(workspace.scratch)
    if len(roots):
        recode = Recoding(live)
        workspace.each(lambda rows: table.append(recode(rows)), occurrences())
    share = task.share / len(task.roots)
    return Task(table, cube, task.labels[live], counts[live], task.groups[live], roots, share)
