"""From Python values, whose types nobody declared, to Arrow columns of one type each."""

import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.sources.table import UNKNOWN_TYPES, BatchStream

_UNSETTLED_BYTES = 2**25  # held while a column has only NULLs; after that it is taken for text


def python_values(values: Any, kind: pa.DataType | None = None) -> pa.Array:
    """The values as an Arrow array. Pass `kind` for a column that mixes numbers, or text too."""
    if kind == pa.string():
        whole = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
        values = [None if value is None else str(value) for value in whole]
    try:
        column = pa.array(values, kind, from_pandas=True)  # so that NaN is NULL
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"The values of a column or of the baskets must have one type, such as text or 64-bit "
            f"integers ({error}). Convert them first."
        ) from None
    if pa.types.is_decimal128(column.type):  # later values may have more digits
        return column.cast(pa.decimal128(38, column.type.scale))
    return column


def settle_types(names: list[str], batches: Iterator[pa.RecordBatch], label: str) -> BatchStream:
    """The batches with a schema, in which each column has the type of its first value."""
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

    return BatchStream(pa.schema(types), checked())
