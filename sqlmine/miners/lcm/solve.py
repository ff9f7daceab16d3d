"""Mining a task of any size: in memory if it fits, and in smaller tasks if not."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from sqlmine.baskets.rows import Rows, count_marked, last_items, select_rows
from sqlmine.miners.lcm.in_memory import InMemory, fits, fits_dense, search_budget
from sqlmine.miners.lcm.kernels.frames import ALL
from sqlmine.miners.lcm.partitions import partition, repartition
from sqlmine.miners.lcm.task import Goal, Task, conditional_task
from sqlmine.runtime.workspace import Workspace

_LARGE_TABLE = 2**23  # items; more than a processor's cache holds


def solve(task: Task, goal: Goal, workspace: Workspace, waves: int = 1) -> Iterator[np.ndarray]:
    """Yields some of the task's roots whenever just they have had all their itemsets reported.

    A task that fits in memory is worked off in `waves` steps.
    """
    frequent = task.counts[task.roots] >= goal.min_count[task.groups[task.roots]]
    if not frequent.any():
        workspace.progress.advance(task.share)
        return
    budget = search_budget(workspace)
    # Bitmaps cannot tell one root's rows from another's, so they take only those of a single root.
    alone = task.by_root and len(task.roots) == 1
    if alone and fits_dense(plain := replace(task, by_root=False), budget, workspace.threads):
        task = plain
    task = replace(task, roots=task.roots[frequent])
    fitting, parts = fits(task, budget, workspace.threads), []
    if not task.by_root and (not fitting or _may_gain_by_partitions(task, goal, workspace, budget)):
        parts = partition(task, goal, workspace, budget, optional=fitting)
    elif not fitting and len(task.roots) > 1:
        parts = repartition(task, workspace, budget)
        task.table.discard()
    if parts:
        for part in parts:
            yield from solve(part, goal, workspace)
            part.table.discard()
        return
    too_large = task.roots.tolist()
    if fitting:
        loaded, too_large = InMemory(task, goal, workspace, budget), []
        for wave in range(min(waves, len(task.roots))):
            roots = task.roots[wave::waves]
            deferred = loaded.search(roots)
            too_large += deferred.tolist()
            yield roots[~np.isin(roots, deferred)]
        del loaded
    for root in too_large:
        deeper = conditional_task(task, root, partial(_rows_of, task, root), goal, workspace)
        for _ in solve(deeper, goal, workspace):
            pass
        deeper.table.discard()
        yield np.array([root])


def _may_gain_by_partitions(task: Task, goal: Goal, workspace: Workspace, budget: int) -> bool:
    """A search of a large sparse table waits for memory at every row, and partitions do not."""
    large = task.table.items > _LARGE_TABLE and len(task.roots) > 1
    plain = goal.target == ALL and not (goal.eager or goal.thinning)
    return large and plain and not fits_dense(task, budget, workspace.threads)


def _rows_of(task: Task, root: int) -> Iterator[Rows]:
    is_root = np.arange(len(task.labels)) == root
    for rows in task.table:
        held = last_items(rows) == root if task.by_root else count_marked(rows, is_root) > 0
        yield rows if held.all() else select_rows(rows, held)
