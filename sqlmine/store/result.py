"""What `sqlmine.mine` and `sqlmine.open` return."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

import sqlmine
from sqlmine.engines.database import BATCH_ROWS, Database, Values
from sqlmine.errors import InputError, SqlmineError, counted
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.run import Run
lazy from sqlmine.store.notebook import summary_html

_HOW_TO_GET = {
    "rules": "Mine it with min_confidence=0.5, say.",
    "associations": "Mine it with associations=True.",
    "contrasts": "Mine it with group_by and contrast=True.",
    "pairs": "They need every frequent pair: mine it with no target, require_item or penalty, "
    "with sizes that include 2, and with no group column named other_item.",
}


class Result(ABC):
    """The relations of one run. It holds no connection between calls."""

    location: str | None = None  # without a password; None if it is not stored
    address: str | None = None  # to connect to, so it may hold a password
    schema: str | None = None

    def __init__(self, run: Run, options: Options) -> None:
        self.run = run
        # Of the options, queries need only the limits.
        self._limits = replace(
            Options(),
            memory_limit=options.memory_limit,
            threads=options.threads,
            work_dir=options.work_dir,
        )

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def group_names(self) -> tuple[str, ...]:
        return tuple(self.run.group_columns)

    @property
    def relations(self) -> tuple[str, ...]:
        """The kinds of relation that the run filled."""
        return tuple(
            k for k in self.run.outline().kinds if k != "rules" or self.run.rules is not None
        )

    def itemsets(self) -> pa.Table:
        return self._table("itemsets")

    def rules(self) -> pa.Table:
        return self._asked_for("rules")

    def associations(self) -> pa.Table:
        return self._asked_for("associations")

    def contrasts(self) -> pa.Table:
        return self._asked_for("contrasts")

    def pairs(self) -> pa.Table:
        return self._asked_for("pairs")

    def items(self) -> pa.Table:
        return self._table("items")

    def groups(self) -> pa.Table:
        return self._table("groups")

    def sql(self, query: str, values: Values = None) -> pa.Table:
        """Run a SELECT in which each of `relations`, and `run`, names this result's, and `$name`
        stands for `values["name"]`."""
        with self.stream(query, values, batch_rows=BATCH_ROWS) as reader:
            return reader.read_all()

    @contextmanager
    def stream(
        self, query: str, values: Values = None, *, batch_rows: int = 8192
    ) -> Iterator[pa.RecordBatchReader]:
        """As `sql`, in bounded memory."""
        with self.session() as database:
            yield database.stream(query, values, batch_rows=batch_rows)

    @contextmanager
    def session(self, workspace: Workspace | None = None) -> Iterator[Database]:
        """One connection and one snapshot, for several queries like those of `sql`."""
        with ExitStack() as stack:
            workspace = workspace or stack.enter_context(Workspace(self._limits))
            yield stack.enter_context(self._session(workspace))

    def relation(self, kind: str) -> str:
        """What to call a relation in SQL."""
        return kind

    def summary(self) -> dict[str, Any]:
        """The run's row of sqlmine_runs and where to find its relations, ready for JSON."""
        relations = {kind: self.relation(kind) for kind in self.relations}
        return self.run.plain() | {"location": self.location, "relations": relations}

    def __repr__(self) -> str:
        return f"<sqlmine.Result {self._description()}>"

    def _repr_html_(self) -> str:
        try:
            return summary_html(self._description(), sqlmine.preview(self))
        except SqlmineError as error:  # replaced, dropped or busy
            return summary_html(f"{self._description()}. {error}", {})

    def _description(self) -> str:
        run = self.run
        counts = {"itemset": run.itemsets, "rule": run.rules, "association": run.associations}
        counts |= {"contrast": run.contrasts, "basket": run.baskets}
        counts["group"] = run.groups if self.group_names else None
        parts = (counted(n, noun) for noun, n in counts.items() if n is not None)
        return f"{self.name!r} in {self.location or 'memory'}: {', '.join(parts)}"

    def _asked_for(self, kind: str) -> pa.Table:
        if kind not in self.relations + self.run.outline().optional:
            raise InputError(f"{self.name!r} has no {kind}. {_HOW_TO_GET[kind]}")
        return self._table(kind)

    def _table(self, kind: str) -> pa.Table:
        return self.sql(f'SELECT * FROM "{kind}"')

    @abstractmethod
    def _session(self, workspace: Workspace) -> AbstractContextManager[Database]: ...
