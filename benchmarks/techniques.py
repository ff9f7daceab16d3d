"""The two techniques of the LCM paper that sqlmine replaces, each beside its replacement.

Both sides count all frequent itemsets on one thread, from the same encoded baskets.
"""

from dataclasses import replace

import numba
import numpy as np

from benchmarks.harness import Bench
from benchmarks.harness.answers import fimi_arrow, known_answers
from sqlmine.baskets.rows import Rows, occurrences_of
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.miners.lcm import open_lcm
from sqlmine.miners.lcm.cubes import Cubes
from sqlmine.miners.lcm.solve import solve
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source


@numba.njit
def with_diffsets(cells, top, starts, ends, counts, min_count, choices):
    """LCMfreq below one node. Item i's diffset is cells[starts[i] : ends[i]], ascending."""
    found = 0
    for item in range(len(counts)):
        spans, kept, end, perfect = np.empty((3, item), np.int64), 0, top, 0
        for other in range(item):
            start, mine = end, starts[item]
            for row in cells[starts[other] : ends[other]]:
                while mine < ends[item] and cells[mine] < row:
                    mine += 1
                cells[end] = row
                end += mine == ends[item] or cells[mine] != row
            count = counts[item] - (end - start)
            perfect += end == start
            if end > start and count >= min_count:
                spans[0, kept], spans[1, kept], spans[2, kept] = start, end, count
                kept += 1
            else:
                end = start
        found += choices << perfect
        if kept:
            order = np.argsort(-spans[2, :kept])
            below = spans[0][order], spans[1][order], spans[2][order]
            found += with_diffsets(cells, end, *below, min_count, choices << perfect)
    return found


def diffsets(clock, rows, task, goal, workspace):
    occurrences, every = occurrences_of(rows, len(task.labels)), np.arange(len(rows.weights))
    spans = zip(occurrences.starts, occurrences.ends, strict=True)
    lacking = [np.setdiff1d(every, occurrences.rows[start:end]) for start, end in spans]
    ends, cells = np.cumsum([len(each) for each in lacking]), np.empty(2**27, np.int32)
    cells[: ends[-1]] = np.concatenate(lacking)
    with clock:
        starts = np.concatenate([[0], ends[:-1]])
        return with_diffsets(cells, ends[-1], starts, ends, task.counts, goal.min_count[0], 1)


def sorted_by_size(clock, rows, task, goal, workspace):
    table = OccurrenceTable(workspace.scratch, workspace.budget())
    table.append(picked(rows, np.argsort(np.diff(rows.offsets), kind="stable")))
    return as_built(clock, rows, replace(task, table=table), goal, workspace)


def as_built(clock, rows, task, goal, workspace):
    found = []
    goal = replace(
        goal, found=lambda words: found.append(Cubes.measure(words, 1, 99).itemsets.sum())
    )
    with clock:
        list(solve(task, goal, workspace))
    return int(sum(found))


def picked(rows: Rows, chosen: np.ndarray) -> Rows:
    items = [rows.items[rows.offsets[row] : rows.offsets[row + 1]] for row in chosen]
    offsets = np.cumsum([0, *map(len, items)])
    return Rows(offsets, np.concatenate(items), np.ones(len(items), np.int64))


def measure(clock, technique, path, min_count):
    options = Options.parse({"item": "items", "min_count": min_count, "threads": 1})
    with (
        Workspace(options) as workspace,
        open_source(fimi_arrow(path), workspace) as source,
        open_lcm(source, workspace) as miner,
    ):
        goal = miner.goal(print)
        task = miner.whole_task(goal)
        merged = task.table.read(range(len(task.table)))
        unmerged = picked(merged, np.repeat(np.arange(len(merged.weights)), merged.weights))
        return technique(clock, unmerged, task, goal, workspace)


def run(bench: Bench) -> None:
    with bench.table("The paper's techniques", "as built", "diffsets", "sorted by size") as table:
        for name, target, min_count, digest in known_answers(bench.data):
            if target == "all" and bench.wants(name):
                job = (bench.fimi(name), min_count)
                dense = name in ("chess", "connect", "mushroom", "census")
                techniques = (as_built, diffsets if dense else None, sorted_by_size)
                runs = (each and bench.call(measure, each, *job, warm=True) for each in techniques)
                table.add(f"{name} {min_count}", *runs, expected=digest.itemsets)
