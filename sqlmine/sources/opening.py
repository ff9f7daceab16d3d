"""Chooses the reader for what a user gave, and applies the layout."""

import os
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pyarrow as pa

from sqlmine.engines import Database, connect, is_url, redact_password, work_database
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import events, relations
from sqlmine.sources.batches import plain_schema
from sqlmine.sources.formats import open_files
from sqlmine.sources.formats.paths import Files, file_format, find_files, names_files
from sqlmine.sources.frames import open_object
from sqlmine.sources.guessed_types import refuse_lossy_guesses
from sqlmine.sources.layout import conformed, fixed_rows
from sqlmine.sources.roles import Roles, assign_roles, find_column, named_columns, normalize_name
from sqlmine.sources.source import Query, Source
from sqlmine.sources.table import BatchStream, Table
lazy from sqlmine.sources.servers import open_server

# The shares of the memory budget that DuckDB gets while it streams rows to a miner.
_SCAN_SHARE = 0.15
_QUERY_SHARE = 0.4


class _Origin(NamedTuple):
    name: str | None
    identity: str


@contextmanager
def open_source(
    given: Any, workspace: Workspace, params: Mapping[str, object] | None = None
) -> Iterator[Source]:
    """`params` are the values of the `$name` parameters of a source SELECT."""
    options = workspace.options
    if options.time:
        events.windows_per_event(options)  # refused before anything is read
    with ExitStack() as stack:
        if isinstance(given, str) and options.db:
            source = _in_database(given, options.db, dict(params or {}), workspace, stack)
        elif isinstance(given, str) and relations.as_select(given) and not names_files(given):
            database = stack.enter_context(work_database(workspace))
            source = _in_place(given, database, str(Path.cwd()), dict(params or {}), workspace)
        else:
            source = _laid_out(*_open_table(given, options, workspace), workspace, stack)
        batches = stack.enter_context(closing(_explained(source.batches())))
        yield replace(source, batches=lambda: batches)


def read_columns(given: Any, wanted: Sequence[str], workspace: Workspace) -> pa.Table:
    """These columns of a small side table, such as the penalties, from a file or a frame."""
    options = Options(item=wanted[0], basket=tuple(wanted[1:]), encoding=workspace.options.encoding)
    table, _ = _open_table(given, options, workspace)
    names = [find_column(name, table.names, table.label) for name in wanted]
    rows = table.select(names, [])
    rows = conformed(rows, plain_schema(rows.schema), {})
    batches = [batch.cast(rows.schema) for batch in _explained(rows.batches)]
    return pa.Table.from_batches(batches, rows.schema).rename_columns(list(wanted))


def _open_table(given: Any, options: Options, workspace: Workspace) -> tuple[Table, _Origin]:
    if isinstance(given, str | os.PathLike | Files):
        files = given if isinstance(given, Files) else find_files(given, workspace)
        return open_files(files, options, workspace), _Origin(files.name, files.identity)
    return open_object(given, options), _Origin(None, "a Python object")


def _laid_out(table: Table, origin: _Origin, workspace: Workspace, stack: ExitStack) -> Source:
    options = workspace.options
    named = set(map(normalize_name, named_columns(options)))
    names = [*table.names, *(index for index in table.indexes if normalize_name(index) in named)]
    roles = assign_roles(names, options, table.label, table.layout)
    with _explaining():
        rows = fixed_rows(table, roles, workspace)
    if roles.time:
        database = stack.enter_context(work_database(workspace))
        database.rebudget(_SCAN_SHARE)
        loaded = events.load_events(rows._replace(batches=_explained(rows.batches)), database)
        rows = _streamed(events.windowed(loaded, roles, options), _SCAN_SHARE)
    return replace(_source(rows, roles, origin), from_text=table.from_text)


def _in_database(
    given: str, location: str, values: dict[str, object], workspace: Workspace, stack: ExitStack
) -> Source:
    path = Path(location).expanduser()
    where = redact_password(location) if is_url(location) else str(path.resolve())
    if not is_url(location) and path.is_file() and file_format(path) == "sqlite":
        location = f"sqlite:///{quote(where)}"
    if "://" in location and not location.startswith(("postgres", "duckdb")):
        table, name = stack.enter_context(open_server(given, location, values))
        return _laid_out(table, _Origin(name, f"{where}: {name or given}"), workspace, stack)
    database = stack.enter_context(connect(location, workspace, read_only=True))
    return _in_place(given, database, where, values, workspace)


def _in_place(
    given: str, database: Database, where: str, values: dict[str, object], workspace: Workspace
) -> Source:
    relation = relations.find_relation(given, database, values)
    sql = database.sql("sources/columns", columns="*", relation=relation.sql)
    schema = database.describe(sql, values)
    roles = assign_roles(schema.names, workspace.options, relation.label)
    if relation.name is None and database.dialect == "duckdb":
        refuse_lossy_guesses(Query(database, sql, values), roles)
    query = relations.fixed_query(relation, Query(database, sql, values), schema, roles, workspace)
    if roles.time:
        query = events.windowed(query, roles, workspace.options)
    rows = _streamed(query, _SCAN_SHARE if relation.name else _QUERY_SHARE)
    origin = _Origin(relation.name, f"{where}: {' '.join(relation.sql.split())}")
    return replace(_source(rows, roles, origin), query=query)


def _streamed(query: Query, share: float) -> BatchStream:
    schema = plain_schema(query.database.describe(query.sql, query.values))
    return conformed(BatchStream(schema, relations.stream(query, share)), schema, {})


def _source(rows: BatchStream, roles: Roles, origin: _Origin) -> Source:
    return Source(
        name=origin.name,
        identity=origin.identity,
        schema=rows.schema,
        group_names=roles.groups,
        basket_names=(*roles.keys, roles.time) if roles.time else roles.keys,
        batches=lambda: rows.batches,
        rows=rows.total,
    )


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"The source cannot be read: {error}. Check that each column has one plain type."
        ) from None


def _explained(batches: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch]:
    with _explaining():
        yield from batches
