"""Two stored runs of one name → what is new, gone, rising or falling."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from sqlmine.engines import Database, is_url
from sqlmine.engines.database import Values
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Run
from sqlmine.store.differences import comparable, difference
from sqlmine.store.relations import SIDES
from sqlmine.store.run_log import RunLog
from sqlmine.store.stored_result import DEFAULT_DATABASE, kept_runs, reading

CHANGES = ("new", "gone", "rising", "falling")


def diff(
    name: str,
    db: str | os.PathLike[str] = DEFAULT_DATABASE,
    schema: str | None = None,
    *,
    old: int | None = None,
    new: int | None = None,
    memory_limit: int | str | None = None,
    threads: int | None = None,
    work_dir: str | os.PathLike[str] | None = None,
) -> Diff:
    """Compare two stored runs of `name`, given by their ids.

    By default `new` is the current run, and `old` the one before `new`.
    """
    place = db if is_url(os.fspath(db)) else Path(db).expanduser().absolute()
    limits = {"memory_limit": memory_limit, "threads": threads, "work_dir": work_dir}
    given = {"name": name, "db": place, "schema": schema, **limits}
    options = Options.parse(given, needs_threshold=False)
    with Workspace(options) as workspace, reading(str(options.db), schema, workspace) as found:
        before, after = _choose(kept_runs(found, name), old, new)
        if not comparable(found, before, after):
            raise InputError(
                f"Runs {before.run_id} and {after.run_id} of {name!r} differ in their group "
                "columns or their type of item, so their rows cannot be matched. Compare others."
            )
    return Diff(before, after, options)


@dataclass
class Diff:
    """It holds no connection between calls."""

    old: Run
    new: Run
    _options: Options = field(repr=False)

    @property
    def kinds(self) -> list[str]:
        """Itemsets, and rules if either run derived them."""
        runs = (self.old, self.new)
        return [kind for kind in SIDES if any(getattr(run, kind) is not None for run in runs)]

    def itemsets(self) -> pa.Table:
        return self.sql("SELECT * FROM itemsets")

    def rules(self) -> pa.Table:
        return self.sql("SELECT * FROM rules")

    def counts(self) -> dict[str, dict[str, int]]:
        """For each kind: how many are new, gone, rising and falling."""
        with self.session() as database:
            return {kind: count_changes(database, kind) for kind in self.kinds}

    def sql(self, query: str, values: Values = None) -> pa.Table:
        """Run a SELECT in which `itemsets` and `rules` name the changes."""
        with self.session() as database:
            return database.stream(query, values).read_all()

    @contextmanager
    def session(self, workspace: Workspace | None = None) -> Iterator[Database]:
        """One connection and one snapshot, for several queries like those of `sql`."""
        options = self._options
        with ExitStack() as stack:
            workspace = workspace or stack.enter_context(Workspace(options))
            schema = stack.enter_context(reading(str(options.db), options.schema, workspace))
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

    def __repr__(self) -> str:
        return f"<sqlmine.Diff {self.new.name!r}: run {self.old.run_id} to run {self.new.run_id}>"


def count_changes(database: Database, kind: str) -> dict[str, int]:
    counted = database.fetch(f"SELECT change, count(*) FROM {kind} GROUP BY change")
    return dict.fromkeys(CHANGES, 0) | dict(counted)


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
