"""Splitting a task that is too large into conditional databases on disk."""

from dataclasses import replace

import numpy as np

from sqlmine.baskets.merging import GAP, add_row, close_gaps, find_row, item_hash, needs_tail
from sqlmine.baskets.rows import (
    Occurrences,
    Rows,
    empty_rows,
    fill,
    first_rows,
    last_items,
    look_ahead_in_memory,
    occurrences_of,
    row_items,
    select_rows,
    slice_rows,
    slots_for,
)
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.miners.lcm.in_memory import sparse_bytes
from sqlmine.miners.lcm.kernels.frames import ALL, CLOSED, MAXIMAL
from sqlmine.miners.lcm.loners import split_off_loners
from sqlmine.miners.lcm.pairs import Pairs, frequent_pairs, may_be_frequent
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.intrinsics import indexes, span
from sqlmine.runtime.jit import Int32s, inline, kernel
from sqlmine.runtime.workspace import Workspace

_MOST_PARTITIONS = 64  # of one split; more would make the files too small
_FILL = 0.8  # of what fits, since the sizes of partitions are estimates
_LARGEST_STRETCH = 24 * MIB
_WORTH_SPLITTING = 0.7  # the most of the items that may be left when the loners are out
# The shares of a task's progress: counting pairs, writing partitions, and mining them.
_COUNTING, _WRITING, _MINING = 0.3, 0.4, 0.3


def partition(
    task: Task, goal: Goal, workspace: Workspace, budget: int, *, optional: bool = False
) -> list[Task]:
    """Give each root its own rows, with only the items that are frequent with it.

    If that is `optional`, it gives no partitions unless taking out the loners leaves little.
    """
    table, first_of_group = task.table, np.searchsorted(task.groups, task.groups)
    least = int(goal.min_count[task.groups[task.roots]].min())
    counting = replace(task, share=task.share * _COUNTING * (not optional))
    pairs = frequent_pairs(counting, least, workspace, shares.Partitioning.pair_counters.of(budget))
    # Closed and maximal sets need the loners in other roots' rows too.
    left = 1.0
    if goal.target == ALL:
        sample = table[len(table) // 2]
        left = len(split_off_loners(sample, first_of_group, pairs)[0].items) / len(sample.items)
    has_loners = left < _WORTH_SPLITTING
    left = left if has_loners else 1.0
    if optional and not has_loners:
        return []
    rows_held = task.counts[task.roots] / task.counts.sum(dtype=np.float64) * table.items * left
    sizes = rows_held * sparse_bytes(1, table.items * left // table.rows, True)
    parts = _divide(replace(task, share=task.share * _MINING), sizes, workspace, budget)

    def write(stretch: range) -> None:
        rows = table.read(stretch)
        share = task.share * (_WRITING + _COUNTING * optional) * len(rows.weights) / table.rows
        if has_loners:
            rows, loners = split_off_loners(rows, first_of_group, pairs)
            owners = last_items(loners)
            for part in parts:
                first, end = np.searchsorted(owners, [part.roots[0], part.roots[-1] + 1])
                part.table.append(slice_rows(loners, first, end))
        occurrences = occurrences_of(rows, len(task.labels))
        for part in parts:
            write_projections(rows, occurrences, part, pairs, goal.target, workspace)
        workspace.progress.advance(share)

    stretch = min(shares.Partitioning.stretches.of(budget) // workspace.threads, _LARGEST_STRETCH)
    workspace.each(write, table.stretches(stretch))
    return parts


def write_projections(
    rows: Rows,
    occurrences: Occurrences,
    part: Task,
    pairs: Pairs,
    target: int,
    workspace: Workspace,
) -> None:
    roots = part.roots
    most = int((occurrences.ends[roots] - occurrences.starts[roots]).max())
    out, slots = (
        empty_rows(len(rows.weights), len(rows.items) + 1),
        np.empty(slots_for(most), np.int32),
    )
    while len(roots):
        workspace.check()
        done, count = _project_by_root(rows, occurrences, roots, pairs, target, out, slots)
        part.table.append(first_rows(out, count))
        roots = roots[done:]


def repartition(task: Task, workspace: Workspace, budget: int) -> list[Task]:
    """Divide a partition of several roots by the sizes that they turned out to have."""
    sizes = np.zeros(len(task.labels))
    for rows in task.table:
        workspace.check()
        np.add.at(sizes, last_items(rows), sparse_bytes(1, np.diff(rows.offsets), True))
    parts = _divide(task, sizes[task.roots], workspace, budget)

    def route(stretch: range) -> None:
        rows = task.table.read(stretch)
        owners = last_items(rows)
        for part in parts:
            own = (owners >= part.roots[0]) & (owners <= part.roots[-1])
            part.table.append(select_rows(rows, own))

    size = min(shares.Partitioning.stretches.of(budget) // workspace.threads, _LARGEST_STRETCH)
    workspace.each(route, task.table.stretches(size))
    return parts


def _divide(task: Task, sizes: np.ndarray, workspace: Workspace, budget: int) -> list[Task]:
    """Empty partitions for runs of roots of about equal size; at least two, given two roots."""
    count = int(
        np.clip(
            np.ceil(sizes.sum() / (_FILL * shares.Searching.sparse_rows.of(budget))),
            2,
            _MOST_PARTITIONS,
        )
    )
    cuts = np.searchsorted(np.cumsum(sizes), np.arange(1, count) * (sizes.sum() / count))
    runs = np.split(task.roots, np.unique(np.clip(cuts, 1, None)))
    return [
        replace(
            task,
            table=OccurrenceTable(
                workspace.scratch, shares.Partitioning.partitions.of(budget) // len(runs)
            ),
            roots=roots,
            share=task.share_of(roots),
            by_root=True,
        )
        for roots in runs
        if len(roots)
    ]


@kernel
def _project_by_root(
    rows: Rows,
    occurrences: Occurrences,
    roots: Int32s,
    pairs: Pairs,
    target: int,
    out: Rows,
    slots: Int32s,
) -> tuple[int, int]:
    """Write each root's rows, merged, with the root last. Returns the roots and rows that fit."""
    count = 0
    for done in range(len(roots)):
        root, before = roots[done], count
        start = occurrences.starts[root]
        holders = indexes(occurrences.rows, start, occurrences.ends[root] - start)
        table = span(slots, 0, slots_for(len(holders)))
        fill(table, 0)
        for place in range(len(holders)):
            look_ahead_in_memory(rows, holders, place)
            items, weight = row_items(rows, holders[place]), rows.weights[holders[place]]
            if count == len(out.weights) or out.offsets[count] + len(items) > len(out.items):
                return done, before
            count = _project_row(items, weight, root, pairs, target, out, count, table)
        if target == CLOSED:
            close_gaps(out, before, count, root)
    return len(roots), count


@inline
def _project_row(
    items: np.ndarray,
    weight: int,
    root: int,
    pairs: Pairs,
    target: int,
    out: Rows,
    count: int,
    slots: np.ndarray,
) -> int:
    """Items that are rarer than the root matter only to closed and maximal sets."""
    end, base, digest, read = out.offsets[count], pairs.bases[root], 0, 0
    for item in items:
        if item == root:
            break
        out.items[np.uint64(end)] = item
        kept = may_be_frequent(pairs, base + item)
        read, end, digest = read + 1, end + kept, digest + item_hash(item) * kept
    rarer = span(items, read + 1, len(items) - read - 1)
    if target == MAXIMAL:
        for item in rarer:
            out.items[np.uint64(end)] = item
            kept = may_be_frequent(pairs, pairs.bases[item] + root)
            end, digest = end + kept, digest + item_hash(item) * kept
    if target != CLOSED:
        out.items[np.uint64(end)] = root
        found = find_row(out, count, end + 1, GAP, digest, slots)
        return add_row(out, count, found, end + 1, end + 1, weight)
    key_end, found = end, find_row(out, count, end, root, digest, slots)
    if needs_tail(out, count, found, key_end):
        for item in rarer:
            out.items[np.uint64(end)] = item
            end += may_be_frequent(pairs, pairs.bases[item] + root)
    out.items[np.uint64(end)] = GAP
    return add_row(out, count, found, key_end, end + 1, weight)
