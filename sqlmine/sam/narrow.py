"""The paper's rounds, on suffixes that are masks. One splits and merges a whole level at once."""

import numpy as np

from sqlmine.options.values import LARGEST_COUNT
from sqlmine.sam.level import Level, each_bit
from sqlmine.sam.rounds import Round, Rounds
from sqlmine.sam.work import Work, where

_FINISHING_ITEMS = 8  # the bits of a byte
_CELLS_PER_COUNTER = 4


def narrow_round(rounds: Rounds, level: Level) -> Round:
    work = rounds.work
    leapt = None
    if level.extensions:  # a base, which its wide round has counted and reported
        level.branch(work)
    else:
        leapt = rounds.count(level)
        rounds.report(level)
    growing = where(level.branches, "grows" if rounds.may_grow(level) else "false")
    # A root's array is long, so merging pays there however few its items are.
    may_finish = work.shared["plain"] and level.size > rounds.encoded.required_items
    few = _FINISHING_ITEMS if may_finish else 0
    counters, cells, bits = work.numbers(work.select("growth", branches=growing, few=few))
    finishing = where(growing, f"items_ahead <= {few}")
    for batch in rounds.batches(finishing, "id", _CELLS_PER_COUNTER * counters):
        _finish(rounds, level, batch)
    for batch in rounds.batches(where(growing, f"items_ahead > {few}"), "id", cells):
        children = work.create("children", extensions=level.extensions, branches=batch)
        merged = _split_and_merge(rounds, level, batch, bits)
        below = Level(False, level.size + 1, children, merged, bits)
        below.insertable = rounds.insertable(level, children)
        if cells <= rounds.batch_cells:
            work.drop(level.databases, level.extensions, level.branches, level.prefixes)
        yield narrow_round(rounds, below)
        work.drop(children, merged, below.insertable)
    work.drop(level.extensions, level.branches, leapt)


def _split_and_merge(rounds: Rounds, level: Level, branches: str, bits: int) -> str:
    work = rounds.work
    if rounds.children_are_leaves(level):
        branches = where(branches, "false")
    array = work.create("reduce", databases=level.databases, branches=branches)
    cuts = each_bit(work, array, "suffix & (suffix - 1)", bits)
    if rounds.options.approximate:
        tables = {"array": array, "extensions": level.extensions, "branches": branches}
        cuts = work.subquery("approximate/cuts", cuts=cuts, **tables)
    tails = work.create("split", cuts=cuts, array=array)
    merged = work.create("merge", array=array, tails=tails)
    work.drop(array, tails)
    return merged


def _finish(rounds: Rounds, level: Level, branches: str) -> None:
    most_added = (rounds.options.max_size or LARGEST_COUNT) - level.size
    tables = {"databases": level.databases, "subsets": _subsets_of_bytes(rounds.work)}
    rounds.collect(rounds.work.select("finish", branches=branches, most_added=most_added, **tables))


def _subsets_of_bytes(work: Work) -> str:
    """A table with each `byte` once for each non-empty `subset` of its bits, and its `size`."""
    if "subsets" not in work.shared:
        every = np.arange(256)
        within = (every[:, None] & every == every) & (every > 0)
        byte, subset = np.array(np.nonzero(within), np.int32)
        size = np.bitwise_count(subset).astype(np.int32)
        work.shared["subsets"] = work.upload("subsets", byte=byte, subset=subset, size=size)
    return str(work.shared["subsets"])
