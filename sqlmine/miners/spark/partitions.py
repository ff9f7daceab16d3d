"""What executors do with ranked shards: count, cut them into item partitions, and mine those."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sqlmine.baskets.encoding import ranking
from sqlmine.baskets.rows import Rows, last_items, occurrences_of, tally
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.errors import RunError
from sqlmine.mined import ITEMSETS, Catalog
from sqlmine.miners.lcm.miner import Lcm
from sqlmine.miners.lcm.output import Output
from sqlmine.miners.lcm.pairs import Pairs, count_pairs
from sqlmine.miners.lcm.partitions import write_projections
from sqlmine.miners.lcm.solve import solve
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.miners.spark.census import SOURCE_CHANGED
from sqlmine.miners.spark.stages import Message, in_slices, task_number
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

_LARGEST_STRETCH = 32 * MIB


@dataclass(frozen=True)
class Plan:
    """What every task needs to know."""

    catalog: Catalog
    required: pa.Array  # --require-item
    counter_bytes: int  # for pairs; the same everywhere, so that counters add up

    def miner(self, shard: Iterable[Rows], workspace: Workspace) -> Lcm:
        baskets = ranking(self.catalog, self.required, workspace)
        for rows in shard:
            baskets.table.append(rows)
        return Lcm(baskets, workspace)

    def task(self, shard: Iterable[Rows], workspace: Workspace) -> tuple[Task, Goal, Spool]:
        """The whole search over these rows, and the spool that gets its itemsets."""
        found = Spool(ITEMSETS, workspace.scratch, shares.Mining.candidates.of(workspace.budget()))
        miner = self.miner(shard, workspace)
        goal = miner.goal(Output(self.catalog, found.append, workspace).add)
        return miner.whole_task(goal), goal, found


def roots_of(task: Task, partition: int, partitions: int) -> np.ndarray:
    """Dealt in turn, so that each partition gets both frequent and rare items."""
    return task.roots[partition::partitions].copy()


def count_shard_pairs(plan: Plan, shard: Iterator[Rows], workspace: Workspace) -> Iterator[Message]:
    task, _, _ = plan.task(shard, workspace)
    return in_slices(count_pairs(task, workspace, plan.counter_bytes)[1])


def project_shard(
    plan: Plan, bits: np.ndarray, partitions: int, shard: Iterator[Rows], workspace: Workspace
) -> Iterator[Message]:
    """Send each root its own rows, with only the items that may be frequent with it.

    Each partition also gets a share of the item counts, to check against the catalog.
    """
    counts = np.zeros(len(plan.catalog.count), np.int64)

    def counting(rows: Rows) -> Rows:
        tally(rows, 0, counts)
        return rows

    task, goal, _ = plan.task(map(counting, shard), workspace)
    yield from (Message(each, counts[each::partitions]) for each in range(partitions))
    no_rows = replace(task, table=OccurrenceTable(workspace.scratch))
    pairs = Pairs(count_pairs(no_rows, workspace, plan.counter_bytes)[0], bits.copy())
    budget = workspace.budget()
    for stretch in task.table.stretches(
        min(shares.Partitioning.stretches.of(budget), _LARGEST_STRETCH)
    ):
        rows = task.table.read(stretch)
        occurrences = occurrences_of(rows, len(task.labels))
        for partition in range(min(partitions, len(task.roots))):
            table = OccurrenceTable(workspace.scratch, shares.Partitioning.partitions.of(budget))
            part = replace(task, table=table, roots=roots_of(task, partition, partitions))
            write_projections(rows, occurrences, part, pairs, goal.target, workspace)
            yield from (Message(partition, chunk, len(chunk.weights)) for chunk in table)
            table.discard()


def mine_partition(
    plan: Plan, partitions: int, chunks: Iterator[Rows | np.ndarray], workspace: Workspace
) -> Iterator[Message]:
    """The itemsets that the partition's roots own, labelled with a group that has some of them."""
    whole, goal, found = plan.task((), workspace)
    roots = roots_of(whole, task_number(), partitions)
    table = OccurrenceTable(
        workspace.scratch, shares.Partitioning.partitions.of(workspace.budget())
    )
    received = np.zeros(len(whole.labels), np.int64)
    missing = plan.catalog.count[whole.labels[task_number() :: partitions] >> 1]
    for chunk in chunks:
        if isinstance(chunk, Rows):
            np.add.at(received, last_items(chunk), chunk.weights)
            table.append(chunk)
        else:
            missing -= chunk
    if missing.any():
        raise RunError(SOURCE_CHANGED)
    counts = np.maximum(whole.counts, received)
    task = replace(whole, table=table, counts=counts, roots=roots, by_root=True)
    for _ in solve(task, goal, workspace):
        pass
    for batch in found:
        yield Message(int(plan.catalog.group[batch["codes"][0][0].as_py()]), batch, len(batch))
