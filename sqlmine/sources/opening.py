"""Chooses the reader for what a user gave, and applies the layout."""

import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

import numpy as np
import pyarrow as pa

from sqlmine.engines import Database, connect, is_url, redact_password, work_database
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import decoded, to_arrow
from sqlmine.runtime.text import as_text
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import relations, signs
from sqlmine.sources.advice import advising
from sqlmine.sources.batches import plain_schema
from sqlmine.sources.formats import open_files
from sqlmine.sources.formats.paths import Files, file_format, find_files, from_folder, names_files
from sqlmine.sources.frames import open_object
from sqlmine.sources.lakes import find_lake_table
from sqlmine.sources.layout import conformed, fixed_rows
from sqlmine.sources.list_cells import BRACKETS, with_lists
from sqlmine.sources.object_store import Unreachable
from sqlmine.sources.roles import Roles, assign_roles, find_column, matching_columns, named_columns
from sqlmine.sources.source import Query, Reading, Source
from sqlmine.sources.table import BatchStream, Table
from sqlmine.sources.transforms import events
lazy from sqlmine.sources.adbc import open_adbc
lazy from sqlmine.sources.formats.row_groups import Scan
lazy from sqlmine.sources.lakes.table import LakeTable, open_lake_table
lazy from sqlmine.sources.servers import open_server
lazy from sqlmine.sources.transforms.where import Condition, Where

_EXAMPLE_ITEMS = 100
_LAYOUTS = {"onehot": "one column an item", "wide": "one column an attribute"}


@contextmanager
def open_source(
    given: Any,
    workspace: Workspace,
    params: Mapping[str, object] | None = None,
    is_known: Callable[[Source], bool] | None = None,
) -> Iterator[Source]:
    """`params` are the values of the `$name` parameters of a source SELECT and of --where.

    A source that has a version is first shown to `is_known`, without rows. If that is true, it is
    given as it was shown, and none of its files is opened.
    """
    if workspace.options.time:
        events.windows_per_event(workspace.options)  # refused before anything is read
    with ExitStack() as stack:
        source = _Opener(workspace, dict(params or {}), stack).open(given, is_known)
        batches = stack.enter_context(closing(_watched(source, workspace.options)))
        yield replace(source, batches=lambda: batches)


def read_columns(given: Any, wanted: Sequence[str], workspace: Workspace) -> pa.Table:
    """These columns of a small side table, such as the penalties, from a file or a frame."""
    side = workspace.with_options(
        Options(item=wanted[0], basket=tuple(wanted[1:]), encoding=workspace.options.encoding)
    )
    if isinstance(given, str | os.PathLike):
        table = open_files(find_files(given, side), side, Reading())
    else:
        table = open_object(given, side.options)
    with advising(side.options, table.preview):
        rows = table.select([find_column(name, table.names, table.label) for name in wanted], [])
        rows = conformed(rows, plain_schema(rows.schema), {})
        batches = [batch.cast(rows.schema) for batch in rows.batches]
    return pa.Table.from_batches(batches, rows.schema).rename_columns(list(wanted))


class _Opener:
    """Opens one source. What must be closed afterwards goes on the stack."""

    def __init__(self, workspace: Workspace, values: dict[str, object], stack: ExitStack) -> None:
        self._workspace, self._options = workspace, workspace.options
        self._values, self._stack = values, stack
        self._reading = Reading()

    def open(self, given: Any, is_known: Callable[[Source], bool] | None) -> Source:
        workspace, location = self._workspace, self._options.db
        if isinstance(given, str) and location:
            return self._in_database(given, location)
        is_select = isinstance(given, str) and relations.as_select(given)
        if is_select and not names_files(given, workspace.folder):
            database = self._stack.enter_context(work_database(workspace))
            return self._in_place(given, database, str(workspace.folder))
        if not isinstance(given, str | os.PathLike | Files):
            return self._laid_out(open_object(given, self._options), None, "a Python object")
        if not isinstance(given, Files) and (lake := find_lake_table(given, workspace)):
            return self._of_lake(lake, is_known)
        files = given if isinstance(given, Files) else find_files(given, workspace)
        with _verifying(files.verify):
            table = open_files(files, workspace, self._reading, self._where)
            return replace(self._laid_out(table, files.name, files.identity), verify=files.verify)

    def _of_lake(self, lake: LakeTable, is_known: Callable[[Source], bool] | None) -> Source:
        where, values = self._where, sorted(self._values.items())

        def source(snapshot: LakeTable) -> Source:
            table = open_lake_table(snapshot, Scan(self._workspace, self._reading, where))
            return self._laid_out(table, lake.name, lake.identity)

        # Without rows, since a layout looks at the first ones, or even at all.
        if is_known and (not where or where.is_repeatable):
            version = ascii([lake.identity, lake.snapshot, values, where and where.zone])
            outline = replace(source(replace(lake, entries=lambda _: [])), version=version)
            if is_known(outline):
                return outline
        return source(lake)

    def _in_database(self, given: str, location: str) -> Source:
        place = redact_password(location)
        if location.startswith("adbc:"):
            reading = open_adbc(given, location, self._values, self._workspace.folder)
            table, name = self._stack.enter_context(reading)
            return self._laid_out(table, name, f"{place}: {name or given}")
        if not is_url(location):
            path = from_folder(location, self._workspace.folder).resolve()
            place = location = str(path)
            if path.is_file() and file_format(path) == "sqlite":
                location = f"sqlite:///{quote(place)}"
        if "://" in location and not location.startswith(("postgres", "duckdb")):
            server = open_server(given, location, self._values, self._workspace.folder)
            table, name = self._stack.enter_context(server)
            return self._laid_out(table, name, f"{place}: {name or given}")
        database = self._stack.enter_context(connect(location, self._workspace, read_only=True))
        return self._in_place(given, database, place)

    def _laid_out(self, table: Table, name: str | None, identity: str) -> Source:
        """A source whose layout is applied here, to Arrow rows."""
        options, workspace = self._options, self._workspace
        if not table.from_text:
            self._refuse_text_options(table.label)
        named = (matching_columns(wanted, table.indexes) for wanted in named_columns(options))
        names = [*table.names, *{index for found in named for index in found}]
        with advising(options, table.preview):
            roles = assign_roles(names, options, table.label, table.layout, table.items)
            repeating = [*roles.groups, *(() if roles.spread else roles.items)]
            if self._where:
                where = Condition(self._where, [*table.names, *table.indexes])
                rows = table.select(list(dict.fromkeys(roles.used + where.columns)), repeating)
                rows = where.apply(rows, roles.used, self._reading)
            else:
                rows = table.select(roles.used, repeating)
            rows = fixed_rows(rows, roles, table.label, workspace)
            if options.time:
                loaded = events.load_events(rows, self._scanner())
                rows = _streamed(
                    events.windowed(loaded, roles, options), shares.Reading.source_database
                )
        source = self._source(rows, roles, table.kind, name, identity)
        return replace(source, from_text=table.from_text)

    def _in_place(self, given: str, database: Database, place: str) -> Source:
        """A source whose layout is applied as SQL."""
        options = self._options
        relation = relations.find_relation(given, database, self._values, self._workspace)
        self._refuse_text_options(relation.label)
        with advising(options):
            roles = assign_roles(relation.columns, options, relation.label)
            if relation.files:
                relation.files.check_columns(roles)
            query, separator = relations.fixed_query(relation, roles, self._workspace)
        if options.time:
            query = events.windowed(query, roles, options)
        share = shares.Reading.source_database if relation.name else shares.Querying.database
        rows = _streamed(query, share)
        if separator == BRACKETS:
            rows = with_lists(rows, "item", BRACKETS, relation.label, sure=True)
        identity = f"{place}: {' '.join(relation.sql.split())}"
        kind = "table" if relation.name else "SELECT"
        source = self._source(rows, roles, kind, relation.name, identity)
        if files := relation.files:
            source = replace(source, verify=files.verify, from_text=files.has_csv)
        return source if separator == BRACKETS else replace(source, query=query)

    def _source(
        self, rows: BatchStream, roles: Roles, kind: str, name: str | None, identity: str
    ) -> Source:
        has_lists = pa.types.is_list(rows.schema.field("item").type)
        layout = "one basket a row" if has_lists else "one item a row"
        self._reading.description = f"{kind}, {_LAYOUTS.get(roles.spread or '', layout)}"
        return Source(
            name=name,
            identity=identity,
            schema=rows.schema,
            group_names=roles.groups,
            basket_names=(*roles.keys, *filter(None, [roles.singles.get("time")])),
            batches=lambda: rows.batches,
            rows=rows.total,
            reading=self._reading,
        )

    @cached_property
    def _where(self) -> Where | None:
        sql = self._options.where
        return Where(sql, self._values, self._scanner()) if sql else None

    def _scanner(self) -> Any:
        database = self._stack.enter_context(work_database(self._workspace))
        database.rebudget(shares.Reading.source_database)
        return database

    def _refuse_text_options(self, label: str) -> None:
        if self._options.header == "no" or self._options.skip_lines:
            raise InputError(
                f"{label} is no text file or sheet. Drop --header and --skip-lines. "
                "To leave out rows, pass --where."
            )


def _streamed(query: Query, share: float) -> BatchStream:
    """DuckDB would fill all its memory with cached blocks, so it gets a share of the budget."""

    def batches() -> Iterator[pa.RecordBatch]:
        query.database.rebudget(share)
        yield from query.database.stream(query.sql, query.values)
        query.database.rebudget(0)

    schema = plain_schema(query.database.describe(query.sql, query.values))
    return conformed(BatchStream(schema, batches()), schema, {})


@contextmanager
def _verifying(verify: Callable[[], object]) -> Iterator[None]:
    """Checks that no file changed, also after an error, of which that would be the real cause."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, Unreachable):  # or the wait would begin again
            verify()
        raise
    verify()


def _watched(source: Source, options: Options) -> Generator[pa.RecordBatch]:
    """The source's batches, with the checks that need its rows."""
    keys = source.basket_names[: len(options.basket)] if not options.time else ()
    needs_example = not (source.query and options.algorithm == "sam")
    with _verifying(source.verify), advising(options):
        for batch in source.batches():
            signs.refuse_cut_baskets(batch, source.group_names, keys)
            if needs_example:
                source.reading.example, needs_example = _example(batch, source), False
            yield batch


def _example(batch: pa.RecordBatch, source: Source) -> list[str]:
    """The items that the first basket has among the first rows."""
    rows = batch[: 10 * _EXAMPLE_ITEMS if source.basket_names else 1]
    if source.basket_names:
        keys = signs.key_numbers(rows.select(source.group_columns + source.basket_columns).columns)
        rows = rows.take(to_arrow(np.flatnonzero(keys == keys[0])))
    items = rows["item"].flatten() if source.has_lists else rows["item"]
    spelt = as_text(decoded(items[:_EXAMPLE_ITEMS]).drop_null())
    return list(dict.fromkeys(spelt.to_pylist()))
