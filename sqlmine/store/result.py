"""What `sqlmine.mine` and `sqlmine.open` return."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlmine.engines.database import BATCH_ROWS, Database, Values
from sqlmine.errors import InputError, counted
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.relations import KINDS
from sqlmine.store.run import Run


class Result(ABC):
    """The relations of one run. It holds no connection between calls."""

    location: str | None = None  # without a password; None if it is not stored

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
        return tuple(kind for kind in KINDS if getattr(self.run, kind, 0) is not None)

    def itemsets(self) -> pa.Table:
        return self._table("itemsets")

    def rules(self) -> pa.Table:
        if "rules" not in self.relations:
            raise InputError(f"{self.name!r} has no rules. Mine it with min_confidence=0.5, say.")
        return self._table("rules")

    def items(self) -> pa.Table:
        return self._table("items")

    def groups(self) -> pa.Table:
        return self._table("groups")

    def sql(self, query: str, values: Values = None) -> pa.Table:
        """Run a SELECT in which `itemsets`, `itemset_items`, `items`, `rules`, `groups` and `run`
        name this result, and `$name` stands for `values["name"]`."""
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
        run = self.run
        counts = {"itemset": run.itemsets, "rule": run.rules, "basket": run.baskets}
        counts["group"] = run.groups if self.group_names else None
        parts = (counted(n, noun) for noun, n in counts.items() if n is not None)
        return f"<sqlmine.Result {self.name!r} in {self.location or 'memory'}: {', '.join(parts)}>"

    def _table(self, kind: str) -> pa.Table:
        return self.sql(f'SELECT * FROM "{kind}"')

    @abstractmethod
    def _session(self, workspace: Workspace) -> AbstractContextManager[Database]: ...
