"""The rounds of SaM. One round splits and merges all conditional databases of a level at once.

A prefix starts in the wide form, and moves to the narrow form as soon as the items that are
frequent under it fit in a mask. A level that would grow too large is worked off in batches.
"""

from collections.abc import Iterator

import numpy as np

from sqlmine.options.values import LARGEST_COUNT
from sqlmine.runtime.workspace import Workspace
from sqlmine.sam.encoding import Encoded
from sqlmine.sam.families import coded_bases
from sqlmine.sam.findings import Findings
from sqlmine.sam.level import FINISHING_ITEMS, MASK_BITS, Level, each_bit, subsets_of_bytes
from sqlmine.sam.thresholds import set_thresholds
from sqlmine.sam.work import Work, column, where

# A round yields the rounds below it instead of calling them, so depth costs no Python stack.
Round = Iterator["Round"]

_BYTES_PER_CELL = 128
_CELLS_PER_COUNTER = 4
_WIDE_CELLS_PER_CELL = 2  # they are neither sorted nor merged
_CELLS_THAT_REPAY_ROUNDS = 2**19
_MOST_CELLS = 2**24
_LONG_BASKET = 32


class Search:
    def __init__(self, encoded: Encoded, work: Work, workspace: Workspace) -> None:
        self._encoded, self._work, self._options = encoded, work, workspace.options
        self._batch_cells = batch_cells(workspace)
        self._cells, self._holders = self._holding_required_items()

    def run(self, groups: np.ndarray, floors: np.ndarray, findings: Findings) -> None:
        """Search these groups, given as a mask, for itemsets that reach their floors."""
        work, encoded = self._work, self._encoded
        self._groups, self._findings = groups, findings
        self._set_thresholds(floors)
        size = encoded.required_items
        roots = work.create(
            "wide/roots", holders=self._holders, required=encoded.required, size=size
        )
        level = Level(True, size, roots, self._cells)
        if self._options.approximate:
            level.holders = self._holders
            tables = {"items": encoded.items, "required": encoded.required}
            level.insertable = work.subquery("approximate/first_insertable", **tables)
        rounds = [self._wide_round(level)]
        while rounds:
            if (below := next(rounds[-1], None)) is None:
                rounds.pop()
            else:
                rounds.append(below)
        work.drop(roots)

    def _narrow_round(self, level: Level) -> Round:
        work = self._work
        leapt = None
        if level.extensions:  # a base, which its wide round has counted and reported
            level.branch(work)
        else:
            leapt = self._count(level)
            self._report(level)
        grows = "grows" if self._may_grow(level) else "false"
        few = FINISHING_ITEMS if self._finishes(level) else 0
        counters, cells, bits = work.numbers(
            work.select("growth", branches=where(level.branches, grows), few=few)
        )
        finishing = where(level.branches, f"{grows} AND items_ahead <= {few}")
        for batch in self._batches(finishing, "id", _CELLS_PER_COUNTER * counters):
            self._finish(level, batch)
        growing = where(level.branches, f"{grows} AND items_ahead > {few}")
        for batch in self._batches(growing, "id", cells):
            children = work.create("children", extensions=level.extensions, branches=batch)
            merged = self._split_and_merge(level, batch, bits)
            below = Level(False, level.size + 1, children, merged, bits)
            below.insertable = self._insertable(level, children)
            if cells <= self._batch_cells:
                work.drop(level.databases, level.extensions, level.branches, level.prefixes)
            yield self._narrow_round(below)
            work.drop(children, merged, below.insertable)
        work.drop(level.extensions, level.branches, leapt)

    def _finish(self, level: Level, branches: str) -> None:
        most_added = (self._options.max_size or LARGEST_COUNT) - level.size
        tables = {"databases": level.databases, "subsets": subsets_of_bytes(self._work)}
        self._collect(
            self._work.select("finish", branches=branches, most_added=most_added, **tables)
        )

    def _split_and_merge(self, level: Level, branches: str, bits: int) -> str:
        work = self._work
        if self._children_are_leaves(level):
            branches = where(branches, "false")
        array = work.create("reduce", databases=level.databases, branches=branches)
        cuts = each_bit(work, array, "suffix & (suffix - 1)", bits)
        if self._options.approximate:
            cuts = work.subquery(
                "approximate/cuts",
                cuts=cuts,
                array=array,
                extensions=level.extensions,
                branches=branches,
            )
        tails = work.create("split", cuts=cuts, array=array)
        merged = work.create("merge", array=array, tails=tails)
        work.drop(array, tails)
        return merged

    def _wide_round(self, level: Level) -> Round:
        work = self._work
        leapt = self._count(level)
        self._begin_bases(level, None)
        self._report(level)
        if self._may_grow(level):
            bits = 0 if self._children_are_leaves(level) else MASK_BITS
            wide = where(level.branches, f"grows AND items_left > {bits}")
            # Closed and maximal itemsets need all passed items, so there masks hold all or none.
            partly = work.create(
                "wide/commonest",
                extensions=level.extensions,
                branches=wide if self._options.target == "all" else where(wide, "false"),
                mask_bits=bits,
                many_cells=_CELLS_THAT_REPAY_ROUNDS,
            )
            shared = work.subquery("wide/share", branches=level.branches, partly=partly, bits=bits)
            if self._any(narrow := where(shared, "first_packed IS NOT NULL")):
                yield self._narrowed(level, narrow)
            if self._any(wide):
                yield self._wide_split(level, where(shared, f"items_left > {bits}"))
            work.drop(partly)
        work.drop(level.extensions, level.branches, leapt)

    def _narrowed(self, level: Level, branches: str) -> Round:
        """Give these branches their alphabets, and go on in the narrow form."""
        work = self._work
        alphabet = work.create("wide/alphabet", extensions=level.extensions, branches=branches)
        packed = work.subquery("wide/pack", cells=level.databases, alphabet=alphabet)
        if level.holders:
            tables = {"packed": packed, "holders": level.holders, "alphabet": alphabet}
            packed = work.subquery("approximate/pack", **tables)
        packed = work.store("packed", packed)
        prefixes = work.subquery("wide/bases", branches=branches)
        narrow = Level(False, level.size, prefixes, packed, extensions=alphabet)
        self._begin_bases(level, alphabet)
        yield self._narrow_round(narrow)
        work.drop(packed)

    def _wide_split(self, level: Level, branches: str) -> Round:
        work = self._work
        children = work.create(
            "children", wide=True, extensions=level.extensions, branches=branches
        )
        if self._children_are_leaves(level):
            branches = where(branches, "false")
        kept = self._kept_cells(level, branches)
        cells, growth = work.numbers(
            work.select("wide/growth", cells=kept, branches=branches, children=children)
        )
        if self._prunes_twins and growth > _LONG_BASKET * cells:
            [before] = work.numbers(f"SELECT count(*) FROM {children}")
            work.execute(work.select("condense/twins", cells=kept, children=children))
            growth = growth * work.numbers(f"SELECT count(*) FROM {children}")[0] // before
        for batch in self._batches(children, "prefix", growth // _WIDE_CELLS_PER_CELL + 1):
            prefixes = work.store("prefixes", batch)
            parents = where(prefixes, "false") if self._children_are_leaves(level) else prefixes
            cells_below, holders = self._descend(kept, level.holders, parents)
            below = Level(True, level.size + 1, prefixes, cells_below)
            if self._options.approximate:
                below.holders, below.insertable = holders, self._insertable(level, parents)
            yield self._wide_round(below)
            work.drop(prefixes, cells_below, holders, below.insertable)
        work.drop(children, None if kept == level.databases else kept)

    def _kept_cells(self, level: Level, branches: str) -> str:
        """A copy without the cells that are no longer needed, if there are any."""
        work = self._work
        # With penalties, a branch's `cells` include those to be inserted.
        if not self._options.approximate and (
            work.numbers(f"SELECT sum(cells) FROM {branches} AS branches")
            == work.numbers(f"SELECT count(*) FROM {level.databases} AS cells")
        ):
            return level.databases
        tables = {"cells": level.databases, "extensions": level.extensions, "branches": branches}
        return work.create("wide/keep", **tables)

    def _descend(
        self, cells: str, holders: str | None, children: str, *, required: bool = False
    ) -> tuple[str, str]:
        """The cells and the holders of these children."""
        work = self._work
        tables = {"cells": cells, "holders": holders, "children": children}
        if self._options.approximate:
            tables["insertions"] = work.select("approximate/holders", **tables)
        holders = work.create("wide/holders", **tables)
        return work.create("wide/descend", cells=cells, holders=holders, required=required), holders

    def _holding_required_items(self) -> tuple[str, str]:
        """The search starts below the required items, so it never sees a basket without them."""
        cells, holders = self._encoded.cells, self._encoded.holders
        for position in range(self._encoded.required_items):
            named = where(self._encoded.required, f"position = {position}")
            children = self._work.subquery("wide/require", named=named)
            before = (cells, holders) if position else ()
            cells, holders = self._descend(cells, holders, children, required=True)
            self._work.drop(*before)
        return cells, holders

    def _count(self, level: Level) -> str | None:
        level.count(self._work)
        if self._options.target == "maximal" and not self._options.approximate:
            return level.look_ahead(self._work)
        return None

    def _report(self, level: Level) -> None:
        self._collect(self._work.select("report", **vars(level)))
        if self._options.top_k:
            self._raise_thresholds(level)

    def _collect(self, families: str) -> None:
        for reported in self._work.database.stream(families):
            self._findings.add(reported)

    def _raise_thresholds(self, level: Level) -> None:
        work, options = self._work, self._options
        coming = None
        if options.target == "all" and options.min_size <= level.size + 1 and self._may_grow(level):
            found = work.download(work.select("candidates", **vars(level)))
            coming = column(found, "group_id"), column(found, "score"), column(found, "itemsets")
        least = self._findings.best.least(coming)
        # Maximality is judged at the threshold that was given.
        if options.target != "maximal" and (least > self._least).any():
            self._set_thresholds(least)
            before = level.extensions
            level.extensions = work.create("extensions", counts=before, prefixes=level.prefixes)
            work.drop(before)
            level.branch(work)

    def _set_thresholds(self, least: np.ndarray) -> None:
        self._least = least
        baskets = self._encoded.catalog.baskets
        set_thresholds(self._work, self._options, baskets, least, self._groups)

    def _begin_bases(self, level: Level, alphabet: str | None) -> None:
        prefixes = f"SELECT group_id, chosen, perfect FROM {level.branches} ORDER BY id"
        letters = (
            f"SELECT base, place, rank FROM {alphabet}"
            if alphabet
            else "SELECT 0 AS base, 0 AS place, 0 AS rank WHERE false"
        )
        download = self._work.download
        self._findings.begin(
            coded_bases(download(prefixes), download(letters), self._encoded.codes)
        )

    def _insertable(self, level: Level, children: str) -> str | None:
        if not self._options.approximate:
            return None
        step = "approximate/insertable"
        return self._work.create(step, children=children, extensions=level.extensions)

    def _batches(self, rows: str, number: str, cells: int) -> Iterator[str]:
        """Subqueries that share out `rows`, which will make so many cells, by their numbers."""
        batches = -(-cells // self._batch_cells)
        for batch in range(batches):
            chosen = where(rows, f"{number} % {batches} = {batch}" if batches > 1 else "true")
            if batches == 1 or self._any(chosen):
                yield chosen

    def _any(self, rows: str) -> bool:
        return bool(self._work.database.fetch(f"SELECT 1 FROM {rows} AS any_rows LIMIT 1"))

    def _may_grow(self, level: Level) -> bool:
        return self._options.max_size is None or level.size < self._options.max_size

    def _finishes(self, level: Level) -> bool:
        """A root's array is long, so merging pays there however few its items are."""
        return bool(self._work.shared["plain"]) and level.size > self._encoded.required_items

    def _children_are_leaves(self, level: Level) -> bool:
        """Then their counts are all that is wanted, and they need no databases."""
        return self._options.target == "all" and level.size + 1 == self._options.max_size

    @property
    def _prunes_twins(self) -> bool:
        return self._options.target != "all" and not self._options.approximate


def batch_cells(workspace: Workspace) -> int:
    """About how many cells the conditional databases of one batch may have."""
    return min(workspace.memory_limit // _BYTES_PER_CELL, _MOST_CELLS)
