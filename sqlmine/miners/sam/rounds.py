"""What the rounds of both forms share: counting and reporting a level, and sizing batches."""

from collections.abc import Iterator

import numpy as np

from sqlmine.miners.sam.cubes import coded_bases
from sqlmine.miners.sam.encoding import Encoded
from sqlmine.miners.sam.findings import Findings
from sqlmine.miners.sam.level import Level
from sqlmine.miners.sam.thresholds import set_thresholds
from sqlmine.miners.sam.work import Work, batch_cells, column, where
from sqlmine.runtime.workspace import Workspace

# A round yields the rounds below it instead of calling them, so depth costs no Python stack.
Round = Iterator["Round"]


class Rounds:
    """One search of some `groups`, given as a mask, for the itemsets that reach their `floors`."""

    def __init__(
        self,
        encoded: Encoded,
        work: Work,
        workspace: Workspace,
        groups: np.ndarray,
        floors: np.ndarray,
    ) -> None:
        self.encoded, self.work, self.options = encoded, work, workspace.options
        self.findings = Findings(encoded.catalog, floors, workspace)
        self.batch_cells = batch_cells(workspace)
        self._groups = groups
        self._set_thresholds(floors)

    def count(self, level: Level) -> str | None:
        """Returns a table to drop with the level, if one was made."""
        level.count(self.work)
        if self.options.target == "maximal" and not self.options.approximate:
            return level.lookahead_prune(self.work)
        return None

    def begin_bases(self, level: Level, alphabet: str | None) -> None:
        """What is reported from now on extends this list level's branches."""
        prefixes = f"SELECT group_id, chosen, perfect FROM {level.branches} ORDER BY id"
        letters = (
            f"SELECT base, item, rank FROM {alphabet} ORDER BY base, place"
            if alphabet
            else "SELECT 0 AS base, 0 AS item, 0 AS rank WHERE false"
        )
        tables = self.work.download(prefixes), self.work.download(letters)
        self.findings.begin(coded_bases(*tables, self.encoded.codes))

    def report(self, level: Level) -> None:
        self.collect(self.work.select("report", **vars(level)))
        if self.options.top_k:
            self._raise_thresholds(level)

    def collect(self, cubes: str) -> None:
        for reported in self.work.database.stream(cubes):
            self.findings.add(reported)

    def insertable(self, level: Level, children: str) -> str | None:
        if not self.options.approximate:
            return None
        step = "approximate/insertable"
        return self.work.create(step, children=children, extensions=level.extensions)

    def batches(self, rows: str, number: str, cells: int) -> Iterator[str]:
        """Subqueries that share out `rows`, which will make so many cells, by their numbers."""
        batches = -(-cells // self.batch_cells)
        for batch in range(batches):
            chosen = where(rows, f"{number} % {batches} = {batch}" if batches > 1 else "true")
            if batches == 1 or self.work.has_rows(chosen):
                yield chosen

    def may_grow(self, level: Level) -> bool:
        return self.options.max_size is None or level.size < self.options.max_size

    def children_are_leaves(self, level: Level) -> bool:
        """Then their counts are all that is wanted, and they need no databases."""
        return self.options.target == "all" and level.size + 1 == self.options.max_size

    def _raise_thresholds(self, level: Level) -> None:
        work, options = self.work, self.options
        coming = None
        if options.target == "all" and options.min_size <= level.size + 1 and self.may_grow(level):
            found = work.download(work.select("candidates", **vars(level)))
            coming = column(found, "group_id"), column(found, "score"), column(found, "itemsets")
        least = self.findings.best.least(coming)
        # Maximality is judged at the threshold that was given.
        if options.target != "maximal" and (least > self._least).any():
            self._set_thresholds(least)
            before = level.extensions
            level.extensions = work.create("extensions", counts=before, prefixes=level.prefixes)
            work.drop(before)
            level.branch(work)

    def _set_thresholds(self, least: np.ndarray) -> None:
        self._least = least
        set_thresholds(self.work, self.options, self.encoded.catalog.baskets, least, self._groups)
