"""What every format looks like before a layout is applied to it."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sqlmine.errors import InputError

UNKNOWN_TYPES = (pa.null(), pa.list_(pa.null()))
_UNSETTLED_BYTES = 2**25


class Rows(NamedTuple):
    schema: pa.Schema
    batches: Iterator[pa.RecordBatch]  # of any size; their columns can be cast to the schema's
    total: int | None = None


# Takes the columns to read, and those among them that are worth reading as dictionaries.
Select = Callable[[list[str], list[str]], Rows]


@dataclass(frozen=True)
class Table:
    label: str  # for messages
    names: list[str]
    select: Select  # call once
    from_text: bool = False
    layout: str | None = None  # what the format implies when no option says otherwise
    indexes: Sequence[str] = ()  # columns that count only if an option names them


def settle_types(names: list[str], batches: Iterator[pa.RecordBatch], label: str) -> Rows:
    """For batches made of Python values: a column has the type of its first value."""
    types = dict.fromkeys(names, pa.null())
    first: list[pa.RecordBatch] = []
    held = 0
    for batch in batches:
        first.append(batch)
        held += batch.nbytes
        types |= {name: batch[name].type for name in names if types[name] in UNKNOWN_TYPES}
        if held > _UNSETTLED_BYTES or not any(kind in UNKNOWN_TYPES for kind in types.values()):
            break

    def checked() -> Iterator[pa.RecordBatch]:
        for batch in itertools.chain((first.pop(0) for _ in range(len(first))), batches):
            for name, kind in types.items():
                found = batch[name].type
                decimals = pa.types.is_decimal(kind) and pa.types.is_decimal(found)
                if not (found in (kind, *UNKNOWN_TYPES) or kind in UNKNOWN_TYPES or decimals):
                    raise InputError(
                        f"{label} has both {kind} and {found} among its {name}. "
                        "Convert them to one type first."
                    )
            yield batch

    return Rows(pa.schema(types), checked())


def basket_table(label: str, rows: Rows, *, from_text: bool = False) -> Table:
    """For formats with no columns: `rows` has one list column, a basket a row."""
    return Table(label, rows.schema.names, lambda names, repeating: rows, from_text, "baskets")


def basket_schema(item_type: pa.DataType) -> pa.Schema:
    return pa.schema({"items": pa.list_(item_type)})


def basket_batch(lists: pa.Array) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([lists], ["items"])
