"""The steps in sql/sam/, and the temporary tables of one run."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from sqlmine.engines import Database, Steps
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import to_numpy
from sqlmine.runtime.workspace import Workspace


class Work(Steps):
    """SaM's steps, which merge sorted arrays with the join that the database has for that."""

    def __init__(self, database: Database, workspace: Workspace) -> None:
        sorting = workspace.options.merge != "hash"
        self._merge_join = sorting and not database.has_asof_join
        super().__init__(
            database,
            "sam",
            asof=sorting and database.has_asof_join,
            fence=database.subquery_fence,
            # Flags that are off unless a step is given them.
            in_lists=False,
            itemized=False,
        )

    def create(self, step: str, /, **given: object) -> str:
        if step == "merge" and self._merge_join:
            with self.database.configured("engines/merge_join"):
                return super().create(step, **given)
        return super().create(step, **given)


@contextmanager
def open_work(database: Database, workspace: Workspace) -> Iterator[Work]:
    megabytes = min(workspace.memory_limit // 8 // MIB, 128)
    with (
        database.configured("engines/work_tables", megabytes=megabytes),
        Work(database, workspace) as work,
    ):
        yield work


def where(table: str, condition: str) -> str:
    return f"(SELECT * FROM {table} AS unfiltered WHERE {condition})"


def column(rows: pa.Table | pa.RecordBatch, name: str) -> np.ndarray:
    """A column of whole numbers as int64, or of fractions as float64."""
    if pa.types.is_floating(rows[name].type):
        return to_numpy(rows[name], np.float64)
    return to_numpy(rows[name].cast(pa.int64()), np.int64)
