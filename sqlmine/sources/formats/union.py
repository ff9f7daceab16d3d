"""The text files of a folder or glob as one table."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa

from sqlmine.options import Options
from sqlmine.sources.batches import constant
from sqlmine.sources.roles import find_column, matching_columns
from sqlmine.sources.table import BatchStream, Table


def union(tables: list[Table], label: str, options: Options) -> Table:
    """Columns are matched by name. A folder `column=value` adds one that its files lack."""
    first = tables[0]
    in_path = [name for name in first.partitions if not matching_columns(name, first.names)]
    if not (options.item or first.items):  # a further column would be an item lost
        for name in {name for table in tables for name in table.names} - {"", *first.names}:
            find_column(name, first.names, first.label)

    def part(table: Table, names: list[str], repeating: list[str]) -> BatchStream:
        known = {name: name for name in table.names} | {first.items: table.items}
        own = {
            name: known.get(name) or find_column(name, table.names, table.label)
            for name in names
            if name not in table.partitions or matching_columns(name, table.names)
        }
        wanted = list(own.values()) or table.names[:1]
        rows = table.select(wanted, [own[name] for name in repeating if name in own])
        types = {n: rows.schema.field(own[n]).type if n in own else pa.string() for n in names}
        batches = (_renamed(batch, names, own, table.partitions) for batch in rows.batches)
        return BatchStream(pa.schema(types), batches)

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        parts = [part(table, names, repeating) for table in tables]
        return parts[0]._replace(batches=(batch for rows in parts for batch in rows.batches))

    chosen = select if tables[1:] or in_path else first.select
    return replace(first, label=label, names=first.names + in_path, select=chosen)


def _renamed(
    batch: pa.RecordBatch, names: list[str], own: dict[str, str], path: Mapping[str, str | None]
) -> pa.RecordBatch:
    rows = len(batch)
    columns = [batch[own[n]] if n in own else constant(path[n], pa.string(), rows) for n in names]
    return pa.RecordBatch.from_arrays(columns, names)
