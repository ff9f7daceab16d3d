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


# Takes the columns to read, and those among them that are worth reading as dictionaries.
Select = Callable[[list[str], list[str]], BatchStream]


@dataclass(frozen=True)
class Table:
    label: str  # for messages
    names: list[str]
    select: Select  # call once
    from_text: bool = False
    layout: str | None = None  # what the format implies when no option says otherwise
    indexes: Sequence[str] = ()  # columns that count only if an option names them


def basket_table(label: str, rows: BatchStream, *, from_text: bool = False) -> Table:
    """For formats with no columns: `rows` has one list column, a basket a row."""
    return Table(label, rows.schema.names, lambda names, repeating: rows, from_text, "baskets")


def basket_schema(item_type: pa.DataType) -> pa.Schema:
    return pa.schema({"items": pa.list_(item_type)})


def basket_batch(lists: pa.Array) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([lists], ["items"])
