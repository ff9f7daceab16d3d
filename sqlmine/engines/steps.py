"""A folder of SQL files that are run on one connection."""

import itertools
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import numpy as np
import pyarrow as pa

from sqlmine.engines.database import Database, Values
from sqlmine.errors import LimitError, SqlmineError
from sqlmine.runtime.arrays import to_arrow

_table_numbers = itertools.count()


class Steps:
    """The steps in sql/FOLDER/, and the temporary tables that hold their rows.

    A step gets its fragments and flags from its arguments, or else from `shared`.
    Leaving a `with` block drops the tables.
    """

    def __init__(self, database: Database, folder: str, /, **shared: object) -> None:
        self.database, self.shared = database, shared
        self._folder = folder
        self._tables: set[str] = set()

    def select(self, step: str, /, **given: object) -> str:
        return self.database.sql(f"{self._folder}/{step}", **self.shared | given)

    def subquery(self, step: str, /, **given: object) -> str:
        return f"({self.select(step, **given)})"

    def create(self, step: str, /, **given: object) -> str:
        """Keep a step's rows in a new table, and return its name."""
        return self.store(step, self.select(step, **given))

    def store(self, name: str, select: str) -> str:
        """As `create`, for any SELECT that may be run twice."""
        table = self._new_name(name)
        self.execute(f"CREATE TEMPORARY TABLE {table} AS {select}")
        return table

    def read_once(self, name: str, select: str, values: Values) -> str:
        """As `store`, for a SELECT of the source, which must not be run again."""
        table = self._new_name(name)
        self.database.execute(f"CREATE TEMPORARY TABLE {table} AS {select}", values)
        return table

    def upload(self, name: str, /, **columns: np.ndarray | pa.Array) -> str:
        """Put these columns into a new table, with the statistics that joins need."""
        rows = pa.table(
            {key: to_arrow(c) if isinstance(c, np.ndarray) else c for key, c in columns.items()}
        )
        table = self._new_name(name)
        self.database.upload(table, rows)
        return table

    def execute(self, statement: str) -> None:
        self._spilling(self.database.execute, statement)

    def download(self, select: str) -> pa.Table:
        return self._spilling(lambda query: self.database.stream(query).read_all(), select)

    def numbers(self, select: str) -> list[int]:
        """The only row of a query of whole numbers, with 0 for NULL."""
        return [int(number or 0) for number in self._spilling(self.database.fetch, select)[0]]

    def count(self, rows: str) -> int:
        return self.numbers(f"SELECT count(*) FROM {rows} AS counted")[0]

    def has_rows(self, rows: str) -> bool:
        return bool(self.database.fetch(f"SELECT 1 FROM {rows} AS any_rows LIMIT 1"))

    def drop(self, *tables: str | None) -> None:
        """Drop tables that were made here. Subqueries and None are passed over."""
        if ours := self._tables.intersection(tables):
            self._tables -= ours
            self.database.execute(";".join(f"DROP TABLE IF EXISTS {table}" for table in ours))

    def drop_all(self) -> None:
        self.drop(*self._tables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(SqlmineError):  # a lost connection has taken its tables with it
            self.drop_all()

    def _spilling[T](self, run: Callable[[str], T], statement: str) -> T:
        try:
            return run(statement)
        except LimitError:  # only a database inside this process has a limit of ours
            with self.database.configured("engines/force_spilling"):
                return run(statement)

    def _new_name(self, step: str) -> str:
        name = f"sqlmine_{step.rpartition('/')[2]}_{next(_table_numbers)}"
        table = f"{self.database.temporary_schema}.{name}"
        self._tables.add(table)
        return table
