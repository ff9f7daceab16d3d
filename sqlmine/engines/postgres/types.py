"""Which PostgreSQL type goes with which Arrow type."""

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.runtime.text import PLAIN_NUMERIC

_BOTH_WAYS = {
    "bool": pa.bool_(),
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "text": pa.string(),
    "bytea": pa.binary(),
    "uuid": pa.uuid(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "numeric": PLAIN_NUMERIC,
}
_NAMES = {kind: name for name, kind in _BOTH_WAYS.items()} | {
    pa.null(): "text",
    pa.int8(): "int2",
    pa.uint8(): "int2",
    pa.uint16(): "int4",
    pa.uint32(): "int8",
    pa.uint64(): "numeric(20, 0)",
    pa.float16(): "float4",
    pa.large_string(): "text",
    pa.string_view(): "text",
    pa.large_binary(): "bytea",
    pa.binary_view(): "bytea",
    pa.date64(): "date",
}


def arrow_type(name: str, precision: int | None, scale: int | None) -> pa.DataType:
    """Types that Arrow lacks, such as enums and inet, are read as their text."""
    if name == "numeric" and precision and scale is not None and 0 <= scale <= precision <= 38:
        return pa.decimal128(precision, scale)
    return _BOTH_WAYS.get(name, pa.string())


def type_name(kind: pa.DataType) -> str:
    if kind in _NAMES:
        return _NAMES[kind]
    if pa.types.is_list(kind) and not pa.types.is_nested(kind.value_type):
        return type_name(kind.value_type) + "[]"
    if pa.types.is_dictionary(kind):
        return type_name(kind.value_type)
    if pa.types.is_decimal(kind):
        return f"numeric({kind.precision}, {kind.scale})"
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    if pa.types.is_time(kind):
        return "time"
    if pa.types.is_fixed_size_binary(kind):
        return "bytea"
    raise InputError(f"PostgreSQL cannot store values of type {kind}. Cast the column to text.")
