"""The small protocol behind which DuckDB and PostgreSQL look alike."""

import logging
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar, Literal, Self

import pyarrow as pa

from sqlmine.engines import sql_files
from sqlmine.engines.sql_text import literal, quote, quote_if_needed
from sqlmine.errors import SqlmineError
from sqlmine.runtime.passwords import redact_secrets
from sqlmine.runtime.workspace import Workspace

Values = Mapping[str, object] | None

BATCH_ROWS = 65_536
CHECK_SECONDS = 0.1  # how often a wait for the database looks for a reason to stop

_log = logging.getLogger("sqlmine.sql")


class Database(ABC):
    """One connection. Statements bind values as `$name`; failures are SqlmineErrors."""

    dialect: ClassVar[Literal["duckdb", "postgres"]]
    temporary_schema: ClassVar[str]
    ignores_case: ClassVar[bool] = False  # even of quoted names
    longest_name: ClassVar[int | None] = None  # bytes; longer names are cut without a word
    has_asof_join: ClassVar[bool] = False
    # Ends a subquery whose expressions must be computed once, and not pasted into each use.
    subquery_fence: ClassVar[str] = ""
    json_type: ClassVar[str] = "json"
    ddl_blocks_readers: ClassVar[bool] = False  # and waits for them
    _begin_snapshot: ClassVar[str] = "BEGIN"

    def __init__(self, label: str, workspace: Workspace | None) -> None:
        self.label = label  # for messages; holds no password
        self._workspace = workspace
        self._opener = threading.current_thread()
        self._in_transaction = False

    def sql(self, step: str, /, **fragments: object) -> str:
        """The text of sql/STEP.sql, or of STEP.DIALECT.sql, with these fragments and flags."""
        return sql_files.render(step, self.dialect, fragments)

    def execute(self, sql: str, values: Values = None) -> None:
        """Run one statement or several."""
        if sql:
            with self._running(sql):
                self._execute(sql, values, fetch=False)

    def fetch(self, sql: str, values: Values = None) -> list[tuple[Any, ...]]:
        """All rows of a small result."""
        with self._running(sql):
            return self._execute(sql, values, fetch=True) if sql else []

    @abstractmethod
    def describe(self, sql: str, values: Values = None) -> pa.Schema:
        """The columns of a SELECT, without running it."""

    def columns(self, relation: str) -> pa.Schema:
        """Those of a table or view, whose name is quoted already."""
        return self.describe(f"SELECT * FROM {relation}")

    @abstractmethod
    def stream(
        self, sql: str, values: Values = None, *, batch_rows: int = BATCH_ROWS
    ) -> pa.RecordBatchReader:
        """A result of any size, in bounded memory. Finish it before the next statement.

        Pass fewer `batch_rows` for wide rows, since DuckDB cannot size batches in bytes.
        """

    @abstractmethod
    def type_name(self, kind: pa.DataType) -> str:
        """The SQL type that holds values of this Arrow type."""

    def create_table(self, table: str, schema: pa.Schema, *, temporary: bool = False) -> None:
        """`table` is quoted already, here and in `insert`."""
        columns = ", ".join(f"{quote(field.name)} {self.type_name(field.type)}" for field in schema)
        self.execute(f"CREATE {'TEMPORARY ' if temporary else ''}TABLE {table} ({columns})")

    @abstractmethod
    def insert(self, table: str, rows: pa.RecordBatchReader, *, fresh: bool = False) -> None:
        """Bulk-load rows in bounded memory. Columns are matched by position.

        A `fresh` table was created in this transaction. Even older snapshots will see its rows.
        """

    def upload(self, table: str, rows: pa.Table) -> None:
        """Make a temporary table, with the statistics that joins need."""
        self.create_table(table, rows.schema, temporary=True)
        self.insert(table, rows.to_reader())
        self.execute(f"ANALYZE {table}")

    @abstractmethod
    def alias(self, queries: Mapping[str, str]) -> None:
        """Let SELECTs on this connection call these queries by name. It needs no privilege."""

    @contextmanager
    def transaction(self, *, snapshot: bool = False) -> Iterator[None]:
        """All or nothing. An inner transaction is part of the outer one."""
        if self._in_transaction:
            yield
            return
        self._in_transaction = True
        try:
            self.execute(self._begin_snapshot if snapshot else "BEGIN")
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(SqlmineError):
                self.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    @contextmanager
    def configured(self, step: str, /, **fragments: object) -> Iterator[None]:
        """Apply the SET statements of a SQL file for a while."""
        changes = self.sql(step, **fragments)
        names = re.findall(r"SET (\w+)", changes)
        [before] = self.fetch("SELECT " + ", ".join(f"current_setting('{n}')::text" for n in names))
        self.execute(changes)
        try:
            yield
        finally:
            with suppress(SqlmineError):  # a lost connection has no settings
                self.execute(";".join(map("SET {} = {}".format, names, map(literal, before))))

    def ddl_with_lock_timeout(self, statements: str) -> None:
        """Alter relations in a transaction. A BusyError means that nothing changed: try again."""
        self.execute(statements)

    def name_in_view(self, catalog: str, schema: str, table: str) -> str:
        """How the body of a view refers to a table of its own schema."""
        return quote(catalog, schema, table)

    @classmethod
    def name_for_people(cls, location: str, schema: str | None, relation: str) -> str:
        """What to type for a relation in another client."""
        return ".".join(quote_if_needed(part) for part in (schema, relation) if part)

    def exact_text(self, expression: str) -> str:
        """SQL for text that equals only the same code points, whatever its collation."""
        return f'CAST({expression} AS text) COLLATE "C"'

    def text_order(self, expression: str) -> str:
        """What to ORDER BY for text to ascend by code point, whatever the server's encoding."""
        return self.exact_text(expression)

    def rebudget(self, share: float = 1.0) -> None:  # noqa: B027
        """Let a database inside this process use this share of the memory that is free now."""

    @abstractmethod
    def translating(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into SqlmineErrors."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _execute(self, sql: str, values: Values, *, fetch: bool) -> list[tuple[Any, ...]]:
        """The rows of the last statement, if asked for."""

    def _check(self) -> None:
        """Ctrl-C never reaches a worker thread, which hears of it from the workspace."""
        if self._workspace and threading.current_thread() is not self._opener:
            self._workspace.check()

    def _running(self, sql: str) -> AbstractContextManager[None]:
        """Log a statement and explain its errors, both without the secrets that it holds."""
        if _log.isEnabledFor(logging.DEBUG):
            _log.debug("%s: %s", self.label, redact_secrets(sql))
        return self._explaining(sql)

    @contextmanager
    def _explaining(self, sql: str) -> Iterator[None]:
        try:
            with self.translating():
                yield
        except SqlmineError as error:
            error.args = (redact_secrets(error.message, about=sql),)
            raise
