"""What is new, gone, rising or falling between two stored runs of one name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa

from sqlmine.engines import Database, is_url, literal, quote
from sqlmine.engines.database import Values
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.options.values import LARGEST_COUNT, checked, one_of, whole
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Run
from sqlmine.store.differences import comparable, difference
from sqlmine.store.relations import SIDES
from sqlmine.store.run_log import RunLog
from sqlmine.store.stored_result import kept_runs, reading

CHANGES = ("new", "gone", "rising", "falling")
_MEASURES = {"itemsets": "support", "rules": "confidence"}


def open_diff(workspace: Workspace, old: int | None, new: int | None) -> Diff:
    options = workspace.options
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
    return Diff(before, after, options)


@dataclass
class Diff:
    """The changes from the run `old` to the run `new`. It holds no connection between calls."""

    old: Run
    new: Run
    _options: Options = field(repr=False)
    _totals: dict[str, dict[str, int]] = field(default_factory=dict, repr=False)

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
        return {
            kind: {change: self._total(kind)[change] for change in CHANGES}
            for kind in kinds or self.kinds
        }

    def uncounted(self, kind: str = "itemsets") -> int:
        """How many of the gone rows the newer run did not count, so that `new_count` is NULL."""
        return self._total(kind)["uncounted"]

    @contextmanager
    def largest(
        self,
        kind: str = "itemsets",
        changes: Sequence[str] = (),
        limit: int | None = None,
        *,
        brief: bool = False,
    ) -> Iterator[pa.RecordBatchReader]:
        """Up to `limit` rows of each change, largest move first; `brief` keeps the main columns."""
        kind = self._known(kind)
        changes = [checked("change", each, one_of(*CHANGES)) for each in changes or CHANGES]
        measures = [
            f"{age}_{name}" for name in ("count", _MEASURES[kind]) for age in ("old", "new")
        ]
        main = ["change", *self.new.group_columns, *SIDES[kind], *measures]
        with self.session() as database:
            query = database.sql(
                "analysis/largest_changes",
                kind=kind,
                columns=", ".join(map(quote, main if brief else database.columns(kind).names)),
                measure=_MEASURES[kind],
                sides=", ".join(SIDES[kind]),
                changes=", ".join(map(literal, changes)),
                limit=LARGEST_COUNT if limit is None else checked("limit", limit, whole(1)),
            )
            yield database.stream(query)

    def sql(self, query: str, values: Values = None) -> pa.Table:
        """Run a SELECT in which `itemsets` and `rules` name the changes."""
        with self.session() as database:
            return database.stream(query, values).read_all()

    @contextmanager
    def session(self) -> Iterator[Database]:
        """One connection and one snapshot, for several queries like those of `sql`."""
        options = self._options
        with (
            Workspace(options) as workspace,
            reading(str(options.db), options.schema, workspace) as schema,
        ):
            schema.database.alias(self._relations(schema))
            yield schema.database

    def _relations(self, schema: RunLog) -> dict[str, str]:
        name = self.new.name
        kept = [run.started_at for run in kept_runs(schema, name)]
        pair = [self.new.started_at, self.old.started_at]
        if not set(pair) <= set(kept):
            raise InputError(f"Later runs of {name!r} have replaced these two. Compare again.")
        if pair == kept[:2]:  # through the views, which are what readers are granted
            return {kind: f"SELECT * FROM {schema.view(name, kind + '_diff')}" for kind in SIDES}
        return {kind: difference(schema, kind, self.old, self.new) for kind in SIDES}

    def _known(self, kind: str) -> str:
        if (kind := checked("what", kind, one_of(*SIDES))) not in self.kinds:
            raise InputError(
                f"Neither run of {self.new.name!r} has rules. Mine with --min-confidence."
            )
        return kind

    def _total(self, kind: str) -> dict[str, int]:
        if (kind := self._known(kind)) not in self._totals:
            with self.session() as database:
                rows = database.fetch(
                    f"SELECT change, count(*), count(new_count) FROM {kind} GROUP BY 1"
                )
            totals = dict.fromkeys(CHANGES, 0) | {change: total for change, total, _ in rows}
            self._totals[kind] = totals | {
                "uncounted": sum(total - known for _, total, known in rows)
            }
        return self._totals[kind]

    def __repr__(self) -> str:
        return f"<sqlmine.Diff {self.new.name!r}: run {self.old.run_id} to run {self.new.run_id}>"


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
