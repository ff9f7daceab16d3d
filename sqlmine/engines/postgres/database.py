"""PostgreSQL, through psycopg. Rows travel both ways as CSV in a COPY."""

import re
import select
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

import psycopg
import pyarrow as pa
from psycopg import pq
from psycopg.sql import Literal

from sqlmine.engines.database import BATCH_ROWS, CHECK_SECONDS, Database, Values
from sqlmine.engines.postgres import copy_text, types
from sqlmine.engines.postgres.opening import open_connection, translating
from sqlmine.engines.sql_text import parameter_names, quote, replace_parameters, single_statement
from sqlmine.errors import SqlmineError
from sqlmine.runtime.passwords import redact_password
from sqlmine.runtime.workspace import Workspace

_CHUNK_BYTES = 2 * 2**20
_ROWS_PER_WRITE = 16_384
_SELECT = re.compile(r"[\s(]*(SELECT|WITH)\b", re.IGNORECASE)


class Postgres(Database):
    """A connection to a PostgreSQL server."""

    dialect = "postgres"
    temporary_schema = "pg_temp"
    longest_name = 63
    json_type = "jsonb"
    ddl_blocks_readers = True
    subquery_fence = "OFFSET 0"
    _begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ"

    def __init__(self, url: str, workspace: Workspace | None) -> None:
        super().__init__(redact_password(url), workspace)
        self.connection = open_connection(url)
        self._aliases: dict[str, str] = {}
        self._download: Generator[pa.RecordBatch] | None = None

    def describe(self, sql: str, values: Values = None) -> pa.Schema:
        with self._running(sql):
            self._end_download()
            query = f"SELECT * FROM {self._subquery(sql, values)} AS q LIMIT 0"
            columns = self.connection.execute(query.encode()).description or []
        return pa.schema([(column.name, self._arrow_type(column)) for column in columns])

    def stream(
        self, sql: str, values: Values = None, *, batch_rows: int = BATCH_ROWS
    ) -> pa.RecordBatchReader:
        schema = self.describe(sql, values)
        names = [f"c{position}" for position in range(len(schema))]
        # Rounding could merge two items of a source, but suits the averages in a query of results.
        columns = ", ".join(
            copy_text.selected(name, kind, round_numerics=bool(self._aliases))
            for name, kind in zip(names, schema.types, strict=True)
        )
        query = f"SELECT {columns} FROM {self._subquery(sql, values)} AS q({', '.join(names)})"
        self._download = self._copy_out(query, schema)
        return pa.RecordBatchReader.from_batches(schema, self._download)

    def type_name(self, kind: pa.DataType) -> str:
        return types.type_name(kind)

    def insert(self, table: str, rows: pa.RecordBatchReader, *, fresh: bool = False) -> None:
        statement = f"COPY {table} FROM STDIN (FORMAT csv, FREEZE {fresh})"
        with self._running(statement):
            self._end_download()
            with self.connection.cursor().copy(statement.encode()) as copy:
                for batch in rows:
                    for start in range(0, batch.num_rows, _ROWS_PER_WRITE):
                        copy.write(copy_text.to_csv(batch.slice(start, _ROWS_PER_WRITE)))
                        # Or libpq would buffer all that the server is not ready for.
                        while self.connection.pgconn.flush():
                            self._await_socket(select.POLLOUT)

    def alias(self, queries: Mapping[str, str]) -> None:
        # Kept for a WITH clause, since a replica or a read-only role can create no view.
        self._aliases |= queries

    def ddl_with_lock_timeout(self, statements: str) -> None:
        try:
            self.execute(self.sql("engines/ddl_with_lock_timeout", statements=statements))
        except SqlmineError:
            with suppress(SqlmineError):
                self.execute("ROLLBACK TO SAVEPOINT before_ddl")
            raise

    def text_order(self, expression: str) -> str:
        if self.connection.info.parameter_status("server_encoding") == "UTF8":
            return self.exact_text(expression)
        return f"convert_to(CAST({expression} AS text), 'UTF8')"

    def translating(self) -> AbstractContextManager[None]:
        return translating(self.label)

    def close(self) -> None:
        self._end_download()
        self._cancel()
        self.connection.close()

    def _execute(self, sql: str, values: Values, *, fetch: bool) -> list[tuple[Any, ...]]:
        self._end_download()
        aliased = self._aliases and _SELECT.match(sql)
        sql = (
            f"SELECT * FROM {self._subquery(sql, values)} q"
            if aliased
            else self._bound(sql, values)
        )
        try:
            cursor = self.connection.execute(sql.encode())
        except BaseException:
            self._cancel()
            raise
        while cursor.nextset():
            pass
        return cursor.fetchall() if fetch else []

    def _bound(self, sql: str, values: Values) -> str:
        """Values are quoted by the driver, since COPY and DDL take no parameters."""
        if not values:
            return sql
        used = parameter_names(sql) & values.keys()
        constants = {name: Literal(values[name]).as_string(self.connection) for name in used}
        return replace_parameters(sql, constants)

    def _subquery(self, sql: str, values: Values) -> str:
        query = f"(\n{self._bound(single_statement(sql), values)}\n)"
        if not self._aliases:
            return query
        named = (
            f"{quote(name)} AS NOT MATERIALIZED ({each})" for name, each in self._aliases.items()
        )
        return f"(WITH {', '.join(named)} SELECT * FROM {query} q)"

    def _arrow_type(self, column: psycopg.Column) -> pa.DataType:
        known = self.connection.adapters.types.get(column.type_code)
        if known:
            kind = types.arrow_type(known.name, column.precision, column.scale)
            return pa.list_(kind) if column.type_code == known.array_oid else kind
        [(is_array,)] = self.fetch(self.sql("engines/is_array"), {"type": column.type_code})
        return pa.list_(pa.string()) if is_array else pa.string()

    def _copy_out(self, query: str, schema: pa.Schema) -> Generator[pa.RecordBatch]:
        # libpq is called directly, since psycopg's own loop costs several calls for each row.
        statement = f"COPY ({query}) TO STDOUT (FORMAT csv, FORCE_QUOTE *)"
        with self._running(statement):
            try:
                self.connection.pgconn.send_query(statement.encode())
                self._await_result()
                for chunk in self._chunks():
                    yield from copy_text.from_csv(chunk, schema)
                while self._await_result():
                    pass
            finally:
                self._cancel()

    def _chunks(self) -> Iterator[bytearray]:
        """Whole rows, until the COPY ends."""
        next_row = self.connection.pgconn.get_copy_data
        chunk = bytearray()
        while True:
            size, row = next_row(1)
            if size > 0:
                chunk += row
            elif size < 0:
                break
            elif len(chunk) >= _CHUNK_BYTES:
                yield chunk
                chunk = bytearray()
            else:
                self._await_socket(select.POLLIN)
        if chunk:
            yield chunk

    def _await_result(self) -> bool:
        server = self.connection.pgconn
        while server.flush():
            self._await_socket(select.POLLOUT)
        while server.is_busy():
            self._await_socket(select.POLLIN)
        result = server.get_result()
        if result and result.status == pq.ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result is not None

    def _await_socket(self, event: int) -> None:
        poll = select.poll()
        poll.register(self.connection.pgconn.socket, event | select.POLLIN)
        while not poll.poll(CHECK_SECONDS * 1000):
            self._check()
        self.connection.pgconn.consume_input()

    def _end_download(self) -> None:
        download, self._download = self._download, None
        if download:
            download.close()

    def _cancel(self) -> None:
        """Stop the statement that the server is running, if any, and discard what it sent."""
        server = self.connection.pgconn
        with suppress(psycopg.Error):
            if server.transaction_status != pq.TransactionStatus.ACTIVE:
                return
            self.connection.cancel_safe(timeout=5)
            while result := server.get_result():
                if result.status == pq.ExecStatus.COPY_OUT:
                    while server.get_copy_data(0)[0] > 0:
                        pass
                elif result.status == pq.ExecStatus.COPY_IN:
                    server.put_copy_end(b"cancelled")
