"""DuckDB, through its own API."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sqlmine.engines.database import BATCH_ROWS, CHECK_SECONDS, Database, Values
from sqlmine.engines.duckdb.file_lock import restore_lock
from sqlmine.engines.sql_text import paths_from, quote, quote_if_needed
from sqlmine.errors import BusyError, InputError, LimitError, RunError, SqlmineError
from sqlmine.options.values import MIB
from sqlmine.runtime.workspace import Workspace

# DuckDB's memory_limit counts only its buffer pool, so the pool gets only part of a budget.
_POOL_SHARE = 0.65
_POOL_PER_THREAD = 64 * MIB
_UUID_TYPES = {"UUID": pa.uuid(), "UUID[]": pa.list_(pa.uuid())}
_BAD_INPUT = (
    "Binder Error",
    "Catalog Error",
    "Conversion Error",
    "Invalid Input Error",
    "Mismatch Type Error",
    "Not implemented Error",
    "Out of Range Error",
    "Parser Error",
)
_type_names: dict[pa.DataType, str] = {}


class DuckDB(Database):
    """A connection to DuckDB. An instance that is not `ours` keeps its caller's settings."""

    dialect = "duckdb"
    temporary_schema = "temp.main"
    ignores_case = True
    has_asof_join = True

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        label: str,
        workspace: Workspace | None,
        *,
        ours: bool,
    ) -> None:
        super().__init__(label, workspace)
        self.connection = connection
        self.shared_file: Path | None = None  # open read-only, as other instances may have it too
        self._ours = ours
        self._runner = ThreadPoolExecutor(1, "sqlmine-duckdb")
        self._reader_errors: list[BaseException] = []

    def rebudget(self, share: float = 1.0) -> None:
        if not (self._workspace and self._ours):
            return
        [(held,)] = self.fetch("SELECT sum(memory_usage_bytes) FROM duckdb_memory()")
        pool = max(int((self._workspace.budget() + held) * share * _POOL_SHARE), _POOL_PER_THREAD)
        threads = min(self._workspace.threads, pool // _POOL_PER_THREAD)
        self.execute(f"SET memory_limit = '{pool}B'; SET threads = {threads}")

    def describe(self, sql: str, values: Values = None) -> pa.Schema:
        with self._running(sql):
            relation, uuids = self._relation(sql, values)
            return _with_uuids(relation.limit(0).to_arrow_table().schema, uuids)

    def stream(
        self, sql: str, values: Values = None, *, batch_rows: int = BATCH_ROWS
    ) -> pa.RecordBatchReader:
        with self._running(sql):
            relation, uuids = self._relation(sql, values)
            reader = self._interruptibly(lambda: relation.to_arrow_reader(batch_rows))
        schema = _with_uuids(reader.schema, uuids)

        def batches() -> Iterator[pa.RecordBatch]:
            with self._explaining(sql), reader:
                while (batch := self._interruptibly(lambda: next(reader, None))) is not None:
                    yield batch.cast(schema) if uuids else batch

        return pa.RecordBatchReader.from_batches(schema, batches())

    def type_name(self, kind: pa.DataType) -> str:
        if kind not in _type_names:
            no_rows = pa.Table.from_batches([], pa.schema([("value", kind)]))
            with self.translating():
                _type_names[kind] = str(self.connection.from_arrow(no_rows).types[0])
        return _type_names[kind]

    def name_in_view(self, catalog: str, schema: str, table: str) -> str:
        # Without the catalog, so that the view still works when the file is renamed or attached.
        # DuckDB 1.0 and 1.1 need the schema, but one that is named like the file is ambiguous.
        return quote(table) if schema.lower() in ("main", catalog.lower()) else quote(schema, table)

    @classmethod
    def name_for_people(cls, location: str, schema: str | None, relation: str) -> str:
        name = super().name_for_people(location, schema, relation)
        catalog = Path(location).name.partition(".")[0]
        ambiguous = catalog.lower() == (schema or "").lower()
        return f"{quote_if_needed(catalog)}.{name}" if ambiguous else name

    def insert(self, table: str, rows: pa.RecordBatchReader, *, fresh: bool = False) -> None:
        with self.registered("sqlmine_incoming", rows):
            self.execute(f"INSERT INTO {table} SELECT * FROM sqlmine_incoming")

    def alias(self, queries: Mapping[str, str]) -> None:
        for name, query in queries.items():
            self.execute(f"CREATE OR REPLACE TEMPORARY VIEW {quote(name)} AS {query}")

    @contextmanager
    def registered(self, name: str, data: Any) -> Iterator[None]:
        """Arrow data as a temporary view, not copied: a reader, which can be scanned once, or
        anything that has a table's `schema` and `to_reader`."""
        if isinstance(data, pa.RecordBatchReader):
            data = pa.RecordBatchReader.from_batches(data.schema, self._noting_errors(data))
        with self.translating():
            self.connection.register(name, _Stream(data))
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                self.connection.unregister(name)

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            with translating(self.label):
                yield
        except SqlmineError:
            if self._reader_errors:
                raise self._reader_errors.pop() from None
            raise

    def close(self) -> None:
        self._runner.shutdown()
        with translating(self.label):
            self.connection.close()
        if self.shared_file:
            restore_lock(self.shared_file)

    def _execute(self, sql: str, values: Values, *, fetch: bool) -> list[tuple[Any, ...]]:
        def run() -> list[tuple[Any, ...]]:
            for statement in self.connection.extract_statements(self._anchored(sql, values)):
                self.connection.execute(statement, _used_by(statement, values) or None)
            return self.connection.fetchall() if fetch else []

        return self._interruptibly(run)

    def _anchored(self, sql: str, values: Values) -> str:
        """DuckDB looks in the working directory first, whatever its file_search_path says."""
        if not self._workspace or self._workspace.folder == Path.cwd():
            return sql
        return paths_from(self._workspace.folder, sql, values or {})

    def _interruptibly[T](self, work: Callable[[], T]) -> T:
        """DuckDB looks for signals only between tasks, which can last minutes. So it works on
        another thread, while this one waits for Ctrl-C."""
        running = self._runner.submit(work)
        try:
            while not wait([running], CHECK_SECONDS).done:
                self._check()
        except BaseException:
            while not running.done():
                self.connection.interrupt()
                wait([running], CHECK_SECONDS)
            raise
        return running.result()

    def _relation(self, sql: str, values: Values) -> tuple[Any, dict[int, pa.DataType]]:
        """The query with its UUID columns as bytes, since DuckDB would export them as text."""
        sql = self._anchored(sql, values)
        statements = self.connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type not in (
            duckdb.StatementType.SELECT,
            duckdb.StatementType.EXPLAIN,
        ):
            raise InputError("The query must be a single SELECT.")
        used = _used_by(statements[0], values) or None
        # With parameters or side effects, the query runs here already.
        relation = self._interruptibly(lambda: self.connection.sql(sql, params=used))
        types = [str(kind) for kind in relation.types]
        uuids = {at: _UUID_TYPES[kind] for at, kind in enumerate(types) if kind in _UUID_TYPES}
        if uuids:
            columns = (
                f"#{at + 1}{'::' + types[at].replace('UUID', 'BLOB') if at in uuids else ''}"
                f" AS {quote(name)}"
                for at, name in enumerate(relation.columns)
            )
            relation = relation.project(", ".join(columns))
        return relation, uuids

    def _noting_errors(self, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        # DuckDB would pass on only the text of an error in the data that it scans.
        try:
            yield from reader
        except (Exception, KeyboardInterrupt) as error:
            self._reader_errors.append(error)
            raise


class _Stream:
    """Hides the data's class, which would make DuckDB import pyarrow.dataset, and so pandas."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __arrow_c_schema__(self) -> Any:
        return self._data.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        reader = self._data.to_reader() if hasattr(self._data, "to_reader") else self._data
        return reader.__arrow_c_stream__(requested_schema)


def _used_by(statement: Any, values: Values) -> dict[str, object]:
    used = {name.lower() for name in statement.named_parameters}
    return {name: value for name, value in (values or {}).items() if name.lower() in used}


def _with_uuids(schema: pa.Schema, uuids: dict[int, pa.DataType]) -> pa.Schema:
    return pa.schema(
        [field.with_type(uuids.get(at, field.type)) for at, field in enumerate(schema)]
    )


@contextmanager
def translating(label: str) -> Iterator[None]:
    # Errors in mid-stream arrive through Arrow, as OSError, so the text is what tells them apart.
    try:
        yield
    except (duckdb.Error, OSError, RuntimeError) as error:
        text = str(error).split("\n\nLINE ")[0].strip()
        if text == "Query interrupted":
            raise KeyboardInterrupt from None
        if not isinstance(error, duckdb.Error) and " Error: " not in text:
            raise
        raise _explained(text, label) from None


def _explained(text: str, label: str) -> SqlmineError:
    first_line = text.splitlines()[0]
    if "Could not set lock" in text:
        holder = text.partition("held in ")[2].partition(". ")[0] or "another process"
        return BusyError(
            f"{label} is open in {holder}, and DuckDB allows no writer beside another process. "
            "Close it there, or pass --wait."
        )
    if any(sign in text for sign in ("No space left", "quota exceeded", "File too large")):
        return RunError(
            f"The disk is full ({first_line}). Free some space, or choose another place with "
            "--out or --work-dir. Earlier results are unchanged."
        )
    if "max_temp_directory_size" in text:
        return RunError(
            "The disk for scratch files is full. Free space or pass another --work-dir."
        )
    if "Out of Memory Error" in first_line:
        return LimitError(
            f"DuckDB needs more memory than the limit leaves it ({first_line}). "
            "Raise --memory-limit or lower --threads."
        )
    if "No files found that match" in first_line:
        return InputError(f"{first_line.partition(' Error: ')[2]}. Check the path in the query.")
    if "not a valid DuckDB database" in text:
        return not_a_database(label)
    kind = InputError if any(sign in first_line for sign in _BAD_INPUT) else RunError
    return kind(f"{label}: {text}")


def not_a_database(label: str) -> InputError:
    return InputError(f"{label} is not a DuckDB database. Name a DuckDB file or a URL.")
