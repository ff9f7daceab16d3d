"""Rounds for prefixes with more items than a mask holds: split by a join, and never merged."""

from sqlmine.miners.sam.level import MASK_BITS, Level
from sqlmine.miners.sam.mask_rounds import mask_rounds
from sqlmine.miners.sam.rounds import Round, Rounds
from sqlmine.miners.sam.work import Work, where

_LIST_CELLS_PER_CELL = 2  # of a batch, since they are neither sorted nor merged
_CELLS_THAT_REPAY_ROUNDS = 2**19
_LONG_BASKET = 32


def list_round(rounds: Rounds, level: Level) -> Round:
    work = rounds.work
    pruned = rounds.count(level)
    rounds.begin_bases(level, None)
    rounds.report(level)
    if rounds.may_grow(level):
        bits = 0 if rounds.children_are_leaves(level) else MASK_BITS
        too_many = where(level.branches, f"grows AND items_left > {bits}")
        # Closed and maximal itemsets need all passed items, so there masks hold all or none.
        partly = work.create(
            "lists/commonest",
            extensions=level.extensions,
            branches=too_many if rounds.options.target == "all" else where(too_many, "false"),
            bits=bits,
            many_cells=_CELLS_THAT_REPAY_ROUNDS,
        )
        shared = work.subquery("lists/share", branches=level.branches, partly=partly, bits=bits)
        if work.has_rows(fitting := where(shared, "first_packed IS NOT NULL")):
            yield _pack(rounds, level, fitting)
        if work.has_rows(too_many):
            yield _split(rounds, level, where(shared, f"items_left > {bits}"))
        work.drop(partly)
    work.drop(level.extensions, level.branches, pruned)


def descend(
    work: Work, cells: str, holders: str | None, children: str, *, required: bool = False
) -> tuple[str, str]:
    """The cells and the holders of these children."""
    tables = {"cells": cells, "holders": holders, "children": children}
    if work.shared["approximate"]:
        tables["insertions"] = work.select("approximate/holders", **tables)
    holders = work.create("lists/holders", **tables)
    return work.create("lists/descend", cells=cells, holders=holders, required=required), holders


def _pack(rounds: Rounds, level: Level, branches: str) -> Round:
    """Give these branches their alphabets, and go on in the mask form."""
    work = rounds.work
    alphabet = work.create("lists/alphabet", extensions=level.extensions, branches=branches)
    packed = work.subquery("lists/pack", cells=level.databases, alphabet=alphabet)
    if level.holders:
        tables = {"packed": packed, "holders": level.holders, "alphabet": alphabet}
        packed = work.subquery("approximate/pack", **tables)
    packed = work.store("packed", packed)
    prefixes = work.subquery("lists/bases", branches=branches)
    rounds.begin_bases(level, alphabet)
    yield mask_rounds(rounds, Level(False, level.size, prefixes, packed, extensions=alphabet))
    work.drop(packed)


def _split(rounds: Rounds, level: Level, branches: str) -> Round:
    work, options, leaves = rounds.work, rounds.options, rounds.children_are_leaves(level)
    children = work.create(
        "children", in_lists=True, extensions=level.extensions, branches=branches
    )
    if leaves:
        branches = where(branches, "false")
    copy = _without_needless_cells(work, level, branches)
    kept = copy or level.databases
    tables = {"cells": kept, "branches": branches, "children": children}
    cells, growth = work.numbers(work.select("lists/growth", **tables))
    if options.target != "all" and not options.approximate and growth > _LONG_BASKET * cells:
        before = work.count(children)
        work.execute(work.select("condense/equal_covers", **tables))
        growth = growth * work.count(children) // before
    for batch in rounds.batches(children, "prefix", growth // _LIST_CELLS_PER_CELL + 1):
        prefixes = work.store("prefixes", batch)
        parents = where(prefixes, "false") if leaves else prefixes
        cells_below, holders = descend(work, kept, level.holders, parents)
        below = Level(True, level.size + 1, prefixes, cells_below)
        if options.approximate:
            below.holders, below.insertable = holders, rounds.insertable(level, parents)
        yield list_round(rounds, below)
        work.drop(prefixes, cells_below, holders, below.insertable)
    work.drop(children, copy)


def _without_needless_cells(work: Work, level: Level, branches: str) -> str | None:
    """A copy of the level's cells, or None if these branches need them all."""
    if not work.shared["approximate"]:  # there a branch's `cells` include those to be inserted
        [needed] = work.numbers(f"SELECT sum(cells) FROM {branches} AS branches")
        if needed == work.count(level.databases):
            return None
    tables = {"cells": level.databases, "extensions": level.extensions, "branches": branches}
    return work.create("lists/keep", **tables)
