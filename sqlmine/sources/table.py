"""What every format looks like before a layout is applied to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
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


def basket_table(label: str, kind: str, rows: BatchStream, *, from_text: bool = False) -> Table:
    """A table for formats with no columns: `rows` has the list column `items`, a basket a row."""
    return Table(label, kind, ["items"], lambda *_: rows, from_text, items="items")


def basket_schema(item_type: pa.DataType) -> pa.Schema:
    return pa.schema({"items": pa.list_(item_type)})


def basket_batch(lists: pa.Array) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([lists], ["items"])
