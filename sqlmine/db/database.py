"""The small protocol behind which DuckDB and PostgreSQL look alike."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

import pyarrow as pa

Values = Mapping[str, object] | None


class Database(Protocol):
    """One connection. Statements bind values as `$name`; failures are SqlmineErrors."""

    dialect: Literal["duckdb", "postgres"]
    label: str  # for messages; holds no password

    def sql(self, step: str, **fragments: object) -> str:
        """The text of sql/STEP.sql, or of STEP.DIALECT.sql, with each `{fragment}` filled in."""

    def execute(self, sql: str, values: Values = None) -> None: ...

    def fetch(self, sql: str, values: Values = None) -> list[tuple[Any, ...]]:
        """All rows of a small result."""

    def describe(self, sql: str, values: Values = None) -> pa.Schema:
        """The columns of a SELECT, without running it."""

    def stream(self, sql: str, values: Values = None) -> pa.RecordBatchReader:
        """A result of any size, in bounded memory. Finish it before the next statement."""

    def create_table(self, table: str, schema: pa.Schema, *, temporary: bool = False) -> None:
        """`table` is quoted already, here and in `insert`."""

    def insert(self, table: str, rows: pa.RecordBatchReader) -> None:
        """Bulk-load rows in bounded memory."""

    def transaction(self, *, snapshot: bool = False) -> AbstractContextManager[None]: ...

    def close(self) -> None: ...


def quote(*parts: str) -> str:
    """A possibly qualified identifier that is safe in both dialects."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)
