"""LCM as a Miner: encoded baskets in, itemsets out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from sqlmine.baskets.encoding import Baskets, open_baskets
from sqlmine.baskets.rows import count_marked, select_rows, tally
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.counter import ItemsetCounter, Members
from sqlmine.mined import NOTHING_FINISHED, PLAIN, Finished, Needs, Sink
from sqlmine.miners.lcm.estimating import refuse_hopeless_search
from sqlmine.miners.lcm.kernels.frames import ALL, MAXIMAL, OPTIONAL, TARGETS
from sqlmine.miners.lcm.maximal import solve_maximal
from sqlmine.miners.lcm.output import Output, size_limits
from sqlmine.miners.lcm.solve import solve
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.miners.lcm.top_k import find_top_k
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source


@contextmanager
def open_lcm(source: Source, workspace: Workspace, needs: Needs = PLAIN) -> Iterator[Lcm]:
    with open_baskets(source, workspace, needs) as baskets:
        yield Lcm(baskets, workspace)


class Lcm:
    def __init__(self, baskets: Baskets, workspace: Workspace) -> None:
        self.catalog = baskets.catalog
        self._baskets, self._workspace = baskets, workspace

    def mine(self, sink: Sink) -> None:
        for _ in self.mine_in_steps(sink):
            pass

    def mine_in_steps(
        self, sink: Sink, finished: Finished = NOTHING_FINISHED, waves: int = 1
    ) -> Iterator[np.ndarray]:
        """Yields item codes; what the sink got since the last yield is all that those items own.

        Given the same data and options, an item owns the same itemsets in every run, so a run
        can leave out the items that another has `finished`. Data that fits takes `waves` steps.
        """
        catalog, workspace, codes = self.catalog, self._workspace, self._baskets.codes
        options = workspace.options
        output = Output(catalog, sink, workspace, sum(map(len, finished.itemsets)))
        goal = self.goal(output.add)
        task = self.whole_task(goal)
        if options.top_k:
            k = min(options.top_k, options.max_itemsets + 1)  # enough to be refused
            top = find_top_k(task, goal, catalog, k, workspace)
            if goal.target != MAXIMAL:
                catalog.min_count[:] = top.kth
            if top.cubes is not None and not len(finished.items):
                workspace.phase("mining")
                workspace.each(lambda kept: output.add(*kept), top.cubes)
                yield codes[task.roots]
                return
            goal = replace(goal, found=partial(output.add, least=top.kth))
        else:
            # A goal that led back to the output would keep it, and its itemsets, in a cycle.
            counting = self.goal(lambda cubes: None)
            output.look_ahead = partial(refuse_hopeless_search, task, counting, catalog, workspace)
        task = replace(task, roots=task.roots[~np.isin(codes[task.roots], finished.items)])
        workspace.phase("mining", 1)
        # These options leave out maximal sets that would be needed to rule out others.
        if goal.target == MAXIMAL and not (
            options.top_k or options.max_size or options.require_item
        ):
            steps = solve_maximal(task, goal, finished.itemsets, workspace, waves)
        else:
            steps = solve(task, goal, workspace, waves)
        for roots in steps:
            yield codes[roots]

    def counter(self, members: Members | None = None) -> ItemsetCounter:
        return self._baskets.counter(members)

    def goal(self, found: Callable[[np.ndarray], None]) -> Goal:
        options = self._workspace.options
        return Goal(TARGETS[options.target], *size_limits(options), self.catalog.min_count, found)

    def whole_task(self, goal: Goal) -> Task:
        baskets, codes = self._baskets, self._baskets.codes
        optional = (goal.target == ALL) & ~baskets.required
        task = Task(
            table=baskets.table,
            prefix=np.empty(0, np.int64),
            labels=2 * codes.astype(np.int64) + OPTIONAL * optional,
            counts=self.catalog.count[codes],
            groups=self.catalog.group[codes],
            roots=np.arange(len(codes), dtype=np.int32),
            share=1,
        )
        return self._with_required_items(task, goal) if baskets.required_count else task

    def _with_required_items(self, task: Task, goal: Goal) -> Task:
        """Keep the baskets that hold them all. A group's last item then owns all its itemsets."""
        required, workspace = self._baskets.required, self._workspace
        table = OccurrenceTable(workspace.scratch, shares.Mining.candidates.of(workspace.budget()))
        counts = np.zeros(len(required), np.int64)
        for rows in task.table if self._baskets.required_count <= goal.max_size else ():
            workspace.check()
            kept = select_rows(rows, count_marked(rows, required) == self._baskets.required_count)
            tally(kept, 0, counts)
            table.append(kept)
        last_of_group = np.diff(task.groups, append=-1) != 0
        return replace(task, table=table, counts=counts, roots=task.roots[last_of_group & required])
