"""What every format looks like before a layout is applied to it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import pyarrow as pa

UNKNOWN_TYPES = (pa.null(), pa.list_(pa.null()))


class BatchStream(NamedTuple):
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]  # of any size; their columns can be cast to the schema's
    total: int | None = None


@dataclass(frozen=True)
class Table:
    """Named columns that have not been read yet."""

    label: str  # for messages
    kind: str  # for the summary, such as "Parquet"
    names: list[str]
    # Call once, with the columns to read and those that are worth reading as dictionaries.
    select: Callable[[list[str], list[str]], BatchStream]
    from_text: bool = False
    layout: str | None = None  # what the format implies when no option says otherwise
    items: str | None = None  # the list column that the format made of each line's items
    indexes: Sequence[str] = ()  # columns that count only if an option names them
    preview: str = ""  # the first lines, for refusals
    partitions: Mapping[str, str | None] = field(default_factory=dict)  # of one text file's path

    def mapped(self, change: Callable[[pa.Array, str], pa.Array]) -> Table:
        """The table with each column changed as it is read. `change` gets its name too."""

        def select(names: list[str], repeating: list[str]) -> BatchStream:
            rows = self.select(names, [])
            columns = ([change(batch[name], name) for name in names] for batch in rows.batches)
            return rows._replace(batches=(pa.record_batch(each, names) for each in columns))

        return replace(self, select=select)


def basket_table(label: str, kind: str, rows: BatchStream, *, from_text: bool = False) -> Table:
    """A table for formats with no columns: `rows` has the list column `items`, a basket a row."""
    return Table(label, kind, ["items"], lambda *_: rows, from_text, items="items")


def basket_schema(item_type: pa.DataType) -> pa.Schema:
    return pa.schema({"items": pa.list_(item_type)})


def basket_batch(lists: pa.Array) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([lists], ["items"])
