"""Chooses the reader for what a user gave, and applies the layout."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import conform, decoded, plain_type
from sqlmine.sources.formats import open_files
from sqlmine.sources.formats.paths import find_files
from sqlmine.sources.frames import open_object
from sqlmine.sources.layout import fixed_rows
from sqlmine.sources.roles import assign_roles, find_column, loosely, named_columns
from sqlmine.sources.source import Source
from sqlmine.sources.table import Table


@contextmanager
def open_source(
    given: Any, workspace: Workspace, params: Mapping[str, object] | None = None
) -> Iterator[Source]:
    """`params` are the values of the `$name` parameters of a source SELECT."""
    options = workspace.options
    is_path = isinstance(given, str | os.PathLike)
    with ExitStack() as stack:
        if is_path:
            files = find_files(given, workspace)
            table = open_files(files, options, workspace)
            name, identity = files.name, files.identity
        else:
            table = open_object(given, options)
            name, identity = None, "a Python object"
        yield _lay_out(table, name, identity, workspace, stack)


def read_columns(given: Any, wanted: Sequence[str], workspace: Workspace) -> pa.Table:
    """These columns of a small side table, such as the penalties, from a file or a frame."""
    options = Options(item=wanted[0], basket=tuple(wanted[1:]), encoding=workspace.options.encoding)
    if isinstance(given, str | os.PathLike):
        table = open_files(find_files(given, workspace), options, workspace)
    else:
        table = open_object(given, options)
    names = [find_column(name, table.names, table.label) for name in wanted]
    rows = table.select(names, [])
    types = [plain_type(rows.schema.field(name).type) for name in names]
    batches = [
        pa.RecordBatch.from_arrays(
            [decoded(conform(batch[name], kind)) for name, kind in zip(names, types, strict=True)],
            list(wanted),
        )
        for batch in _explained(rows.batches, table.label)
    ]
    return pa.Table.from_batches(batches, pa.schema(zip(wanted, types, strict=True)))


def _lay_out(
    table: Table, name: str | None, identity: str, workspace: Workspace, stack: ExitStack
) -> Source:
    named = set(map(loosely, named_columns(workspace.options)))
    names = [*table.names, *(index for index in table.indexes if loosely(index) in named)]
    roles = assign_roles(names, workspace.options, table.label, table.layout)
    with _explaining(table.label):
        rows = fixed_rows(table, roles, workspace)
    batches = stack.enter_context(closing(_explained(rows.batches, table.label)))
    return Source(
        name=name,
        identity=identity,
        schema=rows.schema,
        group_names=roles.groups,
        basket_names=roles.keys,
        batches=lambda: batches,
        from_text=table.from_text,
        rows=rows.total,
    )


@contextmanager
def _explaining(label: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"{label} cannot be read: {error}. Check that each column has one plain type."
        ) from None


def _explained(batches: Iterator[pa.RecordBatch], label: str) -> Any:
    with _explaining(label):
        yield from batches
