"""What is new, gone, rising or falling between two stored runs of one name."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from sqlmine.engines import Database, is_url, literal, quote
from sqlmine.engines.database import Values
from sqlmine.errors import InputError
from sqlmine.options import Options, deciding_options
from sqlmine.options.keywords import Share
from sqlmine.options.values import LARGEST_COUNT, checked, one_of, whole
from sqlmine.options.values import change as relative_change
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Run
from sqlmine.store.differences import comparable, difference
from sqlmine.store.relations import SIDES
from sqlmine.store.run_log import RunLog
from sqlmine.store.stored_result import kept_runs, reading

CHANGES = ("new", "gone", "rising", "falling")
_MEASURES = {"itemsets": "support", "rules": "confidence"}
_LEAST_VARIANCE_SHARE = 0.001
_THRESHOLDS = {"min_support", "min_count", "top_k", "min_confidence", "min_lift"}
# With these, a row can be missing though it passes every threshold.
_OTHER_FILTERS = {
    "itemsets": {"target", "penalty", "penalties"},
    "rules": {"target", "max_p_value", "non_redundant"},
}


def open_diff(
    workspace: Workspace, old: int | None, new: int | None, min_change: Share | None
) -> Diff:
    options, least = workspace.options, checked("min_change", min_change or 0, relative_change)
    assert options.db and options.name
    with reading(options.db, options.schema, workspace) as run_log:
        before, after = _choose(kept_runs(run_log, options.name), old, new)
        if not comparable(run_log, before, after):
            raise InputError(
                f"Runs {before.run_id} and {after.run_id} of {options.name!r} differ in their "
                "group columns or their type of item, so their rows cannot be matched. "
                "Compare others."
            )
    if not is_url(options.db):  # the working directory may change before the next call
        options = replace(options, db=str(Path(options.db).expanduser().absolute()))
    return Diff(before, after, options, float(least))


class _Totals(NamedTuple):
    by_change: dict[str, int]
    uncounted: int
    deviations: float  # the sum of all moves, each in standard deviations


@dataclass
class Diff:
    """The changes from the run `old` to the run `new`. It holds no connection between calls."""

    old: Run
    new: Run
    _options: Options = field(repr=False)
    min_change: float = 0
    _totals: dict[str, _Totals] = field(default_factory=dict, repr=False)

    @property
    def kinds(self) -> list[str]:
        """Itemsets, and rules if either run derived them."""
        runs = (self.old, self.new)
        return [kind for kind in SIDES if any(getattr(run, kind) is not None for run in runs)]

    def itemsets(self) -> pa.Table:
        return self.sql("SELECT * FROM itemsets")

    def rules(self) -> pa.Table:
        return self.sql("SELECT * FROM rules")

    def counts(self, *kinds: str) -> dict[str, dict[str, int]]:
        """For these kinds or for all: how many are new, gone, rising and falling."""
        return {kind: dict(self._total(kind).by_change) for kind in kinds or self.kinds}

    def uncounted(self, kind: str = "itemsets") -> int:
        """How many of the gone rows the newer run did not count, so that `new_count` is NULL."""
        return self._total(kind).uncounted

    @contextmanager
    def largest(
        self,
        kind: str = "itemsets",
        changes: Sequence[str] = (),
        limit: int | None = None,
        *,
        brief: bool = False,
    ) -> Iterator[pa.RecordBatchReader]:
        """Up to `limit` rows of each change, all ranked by how far their move exceeds chance.

        `brief` keeps the main columns.
        """
        kind = self._known(kind)
        changes = [checked("change", each, one_of(*CHANGES)) for each in changes or CHANGES]
        measures = [
            f"{age}_{name}" for name in ("count", _MEASURES[kind]) for age in ("old", "new")
        ]
        keys = [*self.new.group_columns, *SIDES[kind]]
        before, old_rows = self.old.options, getattr(self.old, kind) or 1
        deciding = set(deciding_options()) - _THRESHOLDS
        alike = all(before.get(name) == self.new.options.get(name) for name in deciding)
        # Runs that share baskets vary less than separate samples, whose average move would be
        # sqrt(2 / pi) deviations.
        variance_share = math.pi / 2 * (self._total(kind).deviations / old_rows) ** 2
        with self._reading() as log:
            query = log.database.sql(
                "diff/largest",
                moves=self._moves(log.database, kind, self._relations(log)[kind]),
                columns=_listed(["change", *keys, *measures] if brief else self._columns(kind)),
                keys=_listed(keys),
                variance_share=min(max(variance_share, _LEAST_VARIANCE_SHARE), 1),
                old_rows=old_rows,
                listed_all=alike and not before.keys() & _OTHER_FILTERS[kind],
                changes=", ".join(map(literal, changes)),
                limit=LARGEST_COUNT if limit is None else checked("limit", limit, whole(1)),
            )
            yield log.database.stream(query)

    def sql(self, query: str, values: Values = None) -> pa.Table:
        """Run a SELECT in which `itemsets` and `rules` name the changes."""
        with self.session() as database:
            return database.stream(query, values).read_all()

    @contextmanager
    def session(self) -> Iterator[Database]:
        """One connection and one snapshot, for several queries like those of `sql`."""
        with self._reading() as log:
            relations = self._relations(log)
            for kind in SIDES if self.min_change else ():
                moves = self._moves(log.database, kind, relations[kind])
                columns = _listed(self._columns(kind))
                relations[kind] = f"SELECT {columns} FROM ({moves}) AS moves WHERE _shown"
            log.database.alias(relations)
            yield log.database

    @contextmanager
    def _reading(self) -> Iterator[RunLog]:
        options = self._options
        with (
            Workspace(options) as workspace,
            reading(str(options.db), options.schema, workspace) as log,
        ):
            yield log

    def _columns(self, kind: str) -> list[str]:
        return self.new.outline().schema(f"{kind}_diff").names

    def _moves(self, database: Database, kind: str, changes: str) -> str:
        before = self.old.options
        return database.sql(
            "diff/moves",
            changes=changes,
            fence=database.subquery_fence,
            rules=kind == "rules",
            groups=_listed(self.new.group_columns),
            old_baskets=self.old.baskets,
            new_baskets=self.new.baskets,
            old_min_count=self.old.min_count or "NULL",
            min_confidence=float(before.get("min_confidence", 0)),
            min_lift=float(before.get("min_lift", 0)),
            min_change=self.min_change,
        )

    def _relations(self, log: RunLog) -> dict[str, str]:
        name = self.new.name
        kept = [run.started_at for run in kept_runs(log, name)]
        pair = [self.new.started_at, self.old.started_at]
        if not set(pair) <= set(kept):
            raise InputError(f"Later runs of {name!r} have replaced these two. Compare again.")
        if pair == kept[:2]:  # through the views, which are what readers are granted
            return {kind: f"SELECT * FROM {log.view(name, kind + '_diff')}" for kind in SIDES}
        return {kind: difference(log, kind, self.old, self.new) for kind in SIDES}

    def _known(self, kind: str) -> str:
        if (kind := checked("what", kind, one_of(*SIDES))) not in self.kinds:
            raise InputError(
                f"Neither run of {self.new.name!r} has rules. Mine with --min-confidence."
            )
        return kind

    def _total(self, kind: str) -> _Totals:
        if (kind := self._known(kind)) not in self._totals:
            with self._reading() as log:
                moves = self._moves(log.database, kind, self._relations(log)[kind])
                rows = log.database.fetch(log.database.sql("diff/totals", moves=moves))
            by_change = dict.fromkeys(CHANGES, 0) | {change: shown for change, shown, *_ in rows}
            uncounted, deviations = (sum(row[at] for row in rows) for at in (2, 3))
            self._totals[kind] = _Totals(by_change, uncounted, deviations)
        return self._totals[kind]

    def __repr__(self) -> str:
        return f"<sqlmine.Diff {self.new.name!r}: run {self.old.run_id} to run {self.new.run_id}>"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names))


def _choose(kept: list[Run], old: int | None, new: int | None) -> tuple[Run, Run]:
    name, ids = kept[0].name, [run.run_id for run in kept]
    stored = f"The stored runs are {', '.join(map(str, reversed(ids)))}."
    for wanted in (old, new):
        if wanted is not None and wanted not in ids:
            raise InputError(f"Run {wanted} of {name!r} is not stored. {stored}")
    if len(kept) == 1:
        raise InputError(
            f"Only one run of {name!r} is stored, so there is nothing to compare. "
            "Mine it again, with --keep 1 or more."
        )
    after = 0 if new is None else ids.index(new)
    before = after + 1 if old is None else ids.index(old)
    if not after < before < len(kept):
        raise InputError(f"--old must be a run before run {ids[after]}. {stored}")
    return kept[before], kept[after]
