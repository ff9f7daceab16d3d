"""Rounds in the list form, for prefixes that may have more items than a mask holds."""

from sqlmine.miners.sam.level import Level, each_item
from sqlmine.miners.sam.mask_rounds import mask_rounds
from sqlmine.miners.sam.rounds import Round, Rounds
from sqlmine.miners.sam.work import Work, where

_LIST_CELLS_PER_CELL = 2  # of a batch, since a list takes less room than rows
_CELLS_THAT_REPAY_ROUNDS = 2**19
_LONG_BASKET = 32


def list_round(rounds: Rounds, level: Level) -> Round:
    work = rounds.work
    pruned = rounds.count(level)
    rounds.begin_bases(level, None)
    rounds.report(level)
    if rounds.may_grow(level):
        bits = 0 if rounds.children_are_leaves(level) else work.shared["mask_bits"]
        # Closed and maximal itemsets need all passed items, so there masks hold all or none.
        partly = bool(bits) and rounds.options.target == "all" and _common_items_weigh(work, level)
        growing = work.subquery("lists/share", branches=level.branches, bits=bits, partly=partly)
        if work.has_rows(packed := where(growing, "packed")):
            yield _go_on_as_masks(rounds, level, packed)
        work.drop(level.masks)
        if work.has_rows(others := where(growing, "NOT fits")):
            yield _go_on_as_lists(rounds, level, others, common=not partly)
    work.drop(level.masks, level.extensions, level.branches, pruned)


def split(
    work: Work, databases: str, children: str, *, common: bool, required: bool = False
) -> str:
    """The databases of these children, which may end in `common` items, from their parents'."""
    tables = {"databases": _rows_of(databases, children, "parent"), "children": children}
    if work.shared["approximate"]:
        tables["insertions"] = work.select("approximate/insertions", **tables)
    cells = each_item(work, tables["databases"], common=common)
    return work.create("lists/split", cells=cells, required=required, **tables)


def _common_items_weigh(work: Work, level: Level) -> bool:
    """Whether they make up most cells or many, so that rounds for them alone will pay."""
    common, cells = work.numbers(
        f"SELECT sum(CASE WHEN item >= 0 THEN cells END), sum(cells) FROM {level.extensions}"
    )
    return 3 * common >= 2 * cells or common >= _CELLS_THAT_REPAY_ROUNDS


def _go_on_as_masks(rounds: Rounds, level: Level, branches: str) -> Round:
    work = rounds.work
    alphabet = work.create("lists/alphabet", extensions=level.extensions, branches=branches)
    rows = _rows_of(level.databases, where(branches, "repacked"))
    tables = {"masks": level.masks, "rows": rows, "cells": each_item(work, rows)}
    packed = work.create("lists/pack", alphabet=alphabet, branches=branches, **tables)
    prefixes = work.subquery("lists/bases", branches=branches)
    rounds.begin_bases(level, alphabet)
    yield mask_rounds(rounds, Level(False, level.size, prefixes, packed, extensions=alphabet))
    work.drop(packed)


def _go_on_as_lists(rounds: Rounds, level: Level, branches: str, *, common: bool) -> Round:
    work, options, leaves = rounds.work, rounds.options, rounds.children_are_leaves(level)
    children = work.create(
        "children", in_lists=True, extensions=level.extensions, branches=branches
    )
    databases = where(level.databases, "false") if leaves else level.databases
    parents = _rows_of(databases, branches)
    rows, cells = work.numbers(work.select("lists/growth", databases=parents, children=children))
    if options.target != "all" and not options.approximate and cells > _LONG_BASKET * rows:
        before = work.count(children)
        tables = {"cells": each_item(work, parents), "children": children}
        work.execute(work.select("condense/equal_covers", **tables))
        cells = cells * work.count(children) // before
    inherited = where(level.extensions, "NOT perfect")
    for batch in rounds.batches(children, "prefix", cells // _LIST_CELLS_PER_CELL + 1):
        prefixes = work.store("prefixes", batch)
        own = split(work, databases, prefixes, common=common)
        below = Level(True, level.size + 1, prefixes, own, inherited=inherited)
        below.insertable = rounds.insertable(
            level, where(prefixes, "false") if leaves else prefixes
        )
        yield list_round(rounds, below)
        work.drop(prefixes, own, below.insertable)
    work.drop(children)


def _rows_of(databases: str, prefixes: str, number: str = "prefix") -> str:
    return where(databases, f"prefix IN (SELECT {number} FROM {prefixes} AS chosen)")
