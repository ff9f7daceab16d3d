"""The paper's rounds, on suffixes that are masks. One splits and merges a whole level at once."""

from sqlmine.miners.sam.finishing import FINISHING_ITEMS, Finishing
from sqlmine.miners.sam.level import Level, each_bit
from sqlmine.miners.sam.rounds import Round, Rounds
from sqlmine.miners.sam.work import where


def mask_rounds(rounds: Rounds, bases: Level) -> Round:
    finishing = Finishing(rounds)
    yield _round(rounds, bases, finishing)
    finishing.finish()


def _round(rounds: Rounds, level: Level, finishing: Finishing) -> Round:
    work = rounds.work
    pruned = None
    if level.extensions:  # a base, which its list round has counted and reported
        level.branch(work)
    else:
        pruned = rounds.count(level)
        rounds.report(level)
    growing = where(level.branches, "grows" if rounds.may_grow(level) else "false")
    # A root's array is long, so merging pays there however few its items are.
    may_finish = work.shared["plain"] and level.size > rounds.encoded.required_items
    few = FINISHING_ITEMS if may_finish else 0
    last_cells, cells, bits = work.numbers(work.select("growth", branches=growing, few=few))
    finishing.add(level, where(growing, f"items_ahead <= {few}"), last_cells)
    for batch in rounds.batches(where(growing, f"items_ahead > {few}"), "id", cells):
        children = work.create("children", extensions=level.extensions, branches=batch)
        merged = _split_and_merge(rounds, level, batch, bits)
        below = Level(False, level.size + 1, children, merged, bits)
        below.insertable = rounds.insertable(level, children)
        if cells <= rounds.batch_cells:
            work.drop(level.databases, level.extensions, level.branches, level.prefixes)
        yield _round(rounds, below, finishing)
        work.drop(children, merged, below.insertable)
    work.drop(level.extensions, level.branches, pruned)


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
