"""What Delta and Iceberg tables have in common."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from sqlmine.errors import InputError, SqlmineError
from sqlmine.sources.batches import plain_schema, plain_type
from sqlmine.sources.formats.parquet import described
from sqlmine.sources.formats.row_groups import DataFile, Range, Scan, read_files
from sqlmine.sources.object_store import reason_of, unreachable
from sqlmine.sources.table import BatchStream, Table
lazy from sqlmine.sources.transforms.pruning import Pruner


class Entry(NamedTuple):
    """What a snapshot records about one file."""

    file: DataFile
    rows: int | None  # None if some are deleted, or if it is not recorded
    ranges: Mapping[str, Range]


@dataclass(frozen=True)
class LakeTable:
    """One snapshot of a table."""

    kind: str
    name: str
    identity: str
    snapshot: str  # differs whenever the rows or the columns do
    schema: pa.Schema
    entries: Callable[[list[str]], list[Entry]]  # with the ranges of these columns


def open_lake_table(lake: LakeTable, scan: Scan) -> Table:
    def select(names: list[str], repeating: list[str]) -> BatchStream:
        schema = plain_schema(pa.schema(map(lake.schema.field, names)))
        files = [
            replace(entry.file, names=partial(_checked, entry.file, schema)) for entry in entries
        ]
        rows = [entry.rows for entry in entries]
        total = None if None in rows else sum(filter(None, rows))
        return BatchStream(schema, read_files(files, schema, repeating, scan), total)

    pruner = Pruner(scan.where, lake.schema) if scan.where else None
    with explaining(lake.identity):
        entries = every = lake.entries(pruner.columns if pruner else [])
    if pruner:
        entries = pruner.kept(every, [entry.ranges for entry in every])
    kind = described(f"{lake.kind} table", len(entries), len(every))
    return Table(lake.identity, kind, lake.schema.names, select)


def field_ids(held: pa.Schema) -> dict[int, str]:
    """The names of a Parquet file's columns by their ids, which outlast a change of name."""
    ids = ((field.metadata or {}).get(b"PARQUET:field_id") for field in held)
    return {int(id): name for id, name in zip(ids, held.names, strict=True) if id}


@contextmanager
def explaining(table: str) -> Iterator[None]:
    """One message for whatever the table's library raises. A catalog may raise anything."""
    try:
        yield
    except SqlmineError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
            raise unreachable(table, error) from None
        raise InputError(
            f"{table} cannot be read: {reason_of(error)}. Check the table and its settings, or "
            "export its current rows to Parquet."
        ) from None


def _checked(file: DataFile, schema: pa.Schema, held: pa.Schema) -> Mapping[str, str]:
    """A file's names for the columns. Fields inside a struct are not followed through changes."""
    names = file.names(held)
    for column in schema:
        if "struct<" in str(column.type) and column.name in names:
            stored = plain_type(held.field(names[column.name]).type)
            if list(_inner_names(stored)) != list(_inner_names(column.type)):
                raise InputError(
                    f"The fields inside column {column.name!r} have other names in {file.label}. "
                    "Leave that column out of --where."
                )
    return names


def _inner_names(kind: pa.DataType) -> Iterator[str]:
    for field in map(kind.field, range(kind.num_fields)):
        yield from [field.name] * pa.types.is_struct(kind)
        yield from _inner_names(field.type)
