"""The search, from the roots down.

A prefix starts in the list form, and moves to the mask form as soon as the items that are
frequent under it fit in a mask. A level that would grow too large is worked off in batches.
"""

import numpy as np

from sqlmine.miners.sam.encoding import Encoded
from sqlmine.miners.sam.findings import Findings
from sqlmine.miners.sam.level import Level
from sqlmine.miners.sam.list_rounds import list_round, split
from sqlmine.miners.sam.rounds import Rounds
from sqlmine.miners.sam.work import Work, where
from sqlmine.runtime.workspace import Workspace


class Search:
    def __init__(self, encoded: Encoded, work: Work, workspace: Workspace) -> None:
        self._encoded, self._work, self._workspace = encoded, work, workspace
        self._databases = self._holding_required_items()

    def run(self, groups: np.ndarray, floors: np.ndarray) -> Findings:
        """Search these groups, given as a mask, for itemsets that reach their floors."""
        work, encoded, size = self._work, self._encoded, self._encoded.required_items
        rounds = Rounds(encoded, work, self._workspace, groups, floors)
        tables = {"items": encoded.items, "required": encoded.required}
        roots = work.create("lists/roots", databases=self._databases, size=size, **tables)
        items = work.subquery("lists/first_items", **tables)
        level = Level(True, size, roots, self._databases, inherited=items)
        if rounds.options.approximate:
            level.insertable = where(items, "penalty > 0")
        elif not size:
            level.known_counts = items
        stack = [list_round(rounds, level)]
        while stack:
            if (below := next(stack[-1], None)) is None:
                stack.pop()
            else:
                stack.append(below)
        work.drop(roots)
        return rounds.findings

    def _holding_required_items(self) -> str:
        """The search starts below the required items, so it never sees a basket without them."""
        work, databases = self._work, self._encoded.databases
        for position in range(self._encoded.required_items):
            named = where(self._encoded.required, f"position = {position}")
            before, children = databases, work.subquery("lists/require", named=named)
            databases = split(work, before, children, common=True, required=True)
            work.drop(before if position else None)
        return databases
