"""A table or a SELECT through an ADBC driver, as a stream of Arrow batches."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa
lazy import adbc_driver_manager.dbapi as dbapi

from sqlmine.engines import redact_password, redact_secrets
from sqlmine.engines.sql_text import respell_parameters, single_statement
from sqlmine.errors import InputError, RunError, SqlmineError
from sqlmine.sources.formats.paths import from_folder
from sqlmine.sources.relations import as_select, label_of, name_parts
from sqlmine.sources.table import BatchStream, Table


@contextmanager
def open_adbc(
    given: str, location: str, params: Mapping[str, object], folder: Path
) -> Iterator[tuple[Table, str | None]]:
    """The table and its name. The transaction is never committed."""
    driver, _, uri = location.removeprefix("adbc:").partition(":")
    if not (driver and uri):
        raise InputError("Write --db as adbc:DRIVER:URI, such as adbc:sqlite:shop.db.")
    if not find_spec("adbc_driver_manager"):
        raise InputError("ADBC needs an extra and a driver: pip install 'sqlmine[adbc]'.")
    with ExitStack() as stack:
        with _translating(location):
            connection = stack.enter_context(_connect(driver, uri, folder))
            cursor = stack.enter_context(connection.cursor())

        def rows(sql: str, values: list[object]) -> pa.RecordBatchReader:
            with _translating(location):
                cursor.execute(sql, values or None)
                return cursor.fetch_record_batch()

        if select := as_select(given):
            name, described = None, rows(*_bound(single_statement(select), params, driver))
        else:
            # As it was typed, so that the server folds its case as it does for any other query.
            table = single_statement(given)
            described = rows(f"SELECT * FROM {table} WHERE 1 = 0", [])
            name = (name_parts(given) or [given])[-1].strip("`")

        def read(wanted: list[str], repeating: list[str]) -> BatchStream:
            mark = "`" if "bigquery" in driver or "mysql" in driver else '"'
            listed = (mark + each.replace(mark, 2 * mark) + mark for each in wanted)
            reader = described if select else rows(f"SELECT {', '.join(listed)} FROM {table}", [])
            positions = [reader.schema.names.index(each) for each in wanted]

            def batches() -> Iterator[pa.RecordBatch]:
                with _translating(location):
                    for batch in reader:
                        columns = [_plain(batch[at]) for at in positions]
                        yield pa.RecordBatch.from_arrays(columns, wanted)

            types = (_plain(pa.nulls(0, reader.schema.types[at])).type for at in positions)
            return BatchStream(pa.schema(zip(wanted, types, strict=True)), batches())

        kind = "table" if name else "SELECT"
        yield Table(label_of(name), f"{kind} through ADBC", described.schema.names, read), name


def _connect(driver: str, uri: str, folder: Path) -> Any:
    """Through the driver's Python package, or else by its manifest or its library's path."""
    if driver in ("sqlite", "duckdb") and not uri.startswith(("file:", "md:")):
        path = from_folder(uri, folder).resolve()
        if not path.is_file():  # or the driver would create it
            raise InputError(f"There is no file {uri}. Check the path.")
        uri = f"{path.as_uri()}?mode=ro" if driver == "sqlite" else str(path)
    package = f"adbc_driver_{driver}"
    if not (driver.isidentifier() and find_spec(package)):
        return dbapi.connect(driver, uri)
    connect = import_module(f"{package}.dbapi").connect
    return connect(db_kwargs={"uri": uri}) if driver == "bigquery" else connect(uri)


def _bound(select: str, params: Mapping[str, object], driver: str) -> tuple[str, list[object]]:
    """The SELECT with the driver's placeholders, and their values in order."""
    values: list[object] = []

    def placeholder(name: str) -> str:
        values.append(params[name])
        return f"${len(values)}" if "postgres" in driver else "?"

    return respell_parameters(select, params, placeholder), values


def _plain(column: pa.Array) -> pa.Array:
    """A type that Arrow lacks, such as PostgreSQL's numeric, in the form that the driver gives."""
    return column.storage if isinstance(column.type, pa.OpaqueType) else column


@contextmanager
def _translating(location: str) -> Iterator[None]:
    try:
        yield
    except SqlmineError:
        raise
    except (dbapi.Error, OSError, pa.ArrowException) as error:
        label = redact_password(location)
        reason = redact_secrets(str(error).strip().partition("\n")[0].rstrip("."), location)
        if "Could not load" in reason:
            driver = location.split(":")[1]
            raise InputError(
                f"There is no ADBC driver {driver!r}. Install it, for example with "
                f"pip install adbc-driver-{driver}."
            ) from None
        is_down = isinstance(error, dbapi.OperationalError | OSError) and "sqlite" not in label[:12]
        kind = RunError if is_down else InputError
        raise kind(f"{label}: {reason}. Check --db and the source.") from None
