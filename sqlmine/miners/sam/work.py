"""The steps in sql/sam/, and the temporary tables of one run."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from sqlmine.engines import Database, Steps
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import to_numpy
from sqlmine.runtime.workspace import Workspace

_BYTES_PER_CELL = 128
_MOST_CELLS = 2**24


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
            indexed=bool(database.sql("sam/lists/index", table="", name="")),
            in_lists=False,  # unless a step is given it
        )

    def create(self, step: str, /, **given: object) -> str:
        if step == "merge" and self._merge_join:
            with self.database.configured("engines/merge_join"):
                return super().create(step, **given)
        return super().create(step, **given)

    def by_prefix(self, grouped: str, prefixes: str, table: str) -> str:
        """A subquery that groups this table by prefix, as the database does that best."""
        if not self.shared["indexed"]:
            return grouped
        self.execute(self.select("lists/index", table=table, name=table.rpartition(".")[2]))
        return self.subquery("lists/by_prefix", grouped_rows=grouped, prefixes=prefixes)


@contextmanager
def open_work(database: Database, workspace: Workspace) -> Iterator[Work]:
    megabytes = min(workspace.memory_limit // 8 // MIB, 128)
    with (
        database.configured("engines/work_tables", megabytes=megabytes),
        Work(database, workspace) as work,
    ):
        yield work


def batch_cells(workspace: Workspace) -> int:
    """About how many cells the conditional databases of one batch may have."""
    return min(workspace.memory_limit // _BYTES_PER_CELL, _MOST_CELLS)


def where(table: str, condition: str) -> str:
    return f"(SELECT * FROM {table} AS unfiltered WHERE {condition})"


def column(rows: pa.Table | pa.RecordBatch, name: str) -> np.ndarray:
    """A column of whole numbers as int64, or of fractions as float64."""
    if pa.types.is_floating(rows[name].type):
        return to_numpy(rows[name], np.float64)
    return to_numpy(rows[name].cast(pa.int64()), np.int64)
