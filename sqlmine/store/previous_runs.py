"""The stored runs that a new run can later be compared with."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

import pyarrow as pa

from sqlmine.engines import quote
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.store.relations import SIDES
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog


@dataclass
class PreviousRuns:
    runs: list[Run]  # all have the new run's group columns and type of item
    new: Run
    open_log: Callable[[], AbstractContextManager[RunLog]]
    workspace: Workspace

    @contextmanager
    def reading(self, source: Source) -> Iterator[PreviousRows]:
        with self.open_log() as schema:
            schema.database.rebudget(shares.Recounting.earlier_results)
            yield PreviousRows(schema, self.runs, source)


@dataclass
class PreviousRows:
    """Values come in the source's types, which a database may have widened."""

    schema: RunLog
    runs: list[Run]
    source: Source

    def items(self) -> pa.Array:
        """Each item once."""
        query = " UNION ".join(
            self.schema.stored_rows(run, "items", "DISTINCT item") for run in self.runs
        )
        items = self.schema.database.stream(query).read_all()["item"]
        return items.combine_chunks().cast(self.source.item_type)

    def rows(self, kind: str, runs: list[Run]) -> Iterator[pa.RecordBatch]:
        """The group columns and the lists of items, one run after another."""
        source, lists = self.source, pa.list_(self.source.item_type)
        types = [source.schema.field(column).type for column in source.group_columns]
        types += [lists] * len(SIDES[kind])
        columns = ", ".join(map(quote, [*source.group_names, *SIDES[kind]]))
        for run in runs:
            for batch in self.schema.database.stream(self.schema.stored_rows(run, kind, columns)):
                yield batch.cast(pa.schema(zip(batch.schema.names, types, strict=True)))
