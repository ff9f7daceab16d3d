"""Between Arrow and the text of PostgreSQL's COPY, a whole column at a time."""

import binascii

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, json

from sqlmine.engines.postgres.types import type_name
from sqlmine.errors import InputError
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.text import PLAIN_NUMERIC, concatenated, joined, texts

_INSTANT = pa.timestamp("us", "UTC")
_JSON_LISTS = json.ParseOptions(explicit_schema=pa.schema([("v", pa.list_(pa.string()))]))


def selected(column: str, kind: pa.DataType, round_numerics: bool) -> str:
    """The expression that gives a column in the form that `from_csv` reads."""
    # In UTC, since Arrow cannot parse the offsets that other zones had in old times.
    if kind == _INSTANT:
        return _in_utc(column)
    if kind == pa.list_(_INSTANT):
        each = f"ARRAY(SELECT {_in_utc('t')} FROM unnest({column}) AS t)"
        column = f"(CASE array_ndims({column}) WHEN 1 THEN {each} ELSE {column}::text[] END)"
    if pa.types.is_list(kind):  # as JSON, which Arrow can parse
        return f"""'{{"v":' || coalesce(to_json({column}::text[]), 'null') || '}}'"""
    if kind == PLAIN_NUMERIC and round_numerics:
        return f"round({column}, {kind.scale})"
    return column


def _in_utc(instant: str) -> str:
    return f"({instant} AT TIME ZONE 'UTC')::text || 'Z'"


def from_csv(rows: bytearray, schema: pa.Schema) -> list[pa.RecordBatch]:
    names = [str(position) for position in range(len(schema))]
    table = csv.read_csv(
        pa.BufferReader(rows),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(rows) + 1),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    return [
        pa.RecordBatch.from_arrays(list(map(_parsed_column, batch.columns, schema)), schema=schema)
        for batch in table.to_batches()
    ]


def to_csv(batch: pa.RecordBatch) -> memoryview:
    printed = pa.RecordBatch.from_arrays(list(map(_printed, batch.columns)), batch.schema.names)
    sink = pa.BufferOutputStream()
    csv.write_csv(printed, sink, csv.WriteOptions(include_header=False))
    return memoryview(sink.getvalue()).cast("B")


def _parsed_column(text: pa.Array, field: pa.Field) -> pa.Array:
    try:
        return _parsed(text, field.type)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"The column {field.name!r} holds a value that does not fit {field.type} ({error}). "
            "Cast it in a SELECT, to text or to a numeric with a declared scale."
        ) from None


def _parsed(text: pa.Array, kind: pa.DataType) -> pa.Array:
    if pa.types.is_list(kind):
        objects = _all_bytes(text)
        whole = json.ReadOptions(use_threads=False, block_size=objects.size + 1)
        lists = json.read_json(pa.BufferReader(objects), whole, _JSON_LISTS)["v"].combine_chunks()
        values = _parsed(lists.values, kind.value_type)
        return pa.ListArray.from_arrays(lists.offsets, values, mask=lists.is_null())
    if kind == pa.bool_():
        return pc.starts_with(text, "t")
    if kind == pa.uuid():
        return _from_hex(pc.replace_substring(text, "-", "")).cast(kind.storage_type).cast(kind)
    if kind == pa.binary():
        return _from_hex(pc.utf8_slice_codeunits(text, 2))
    if pa.types.is_time(kind):
        return concatenated("1970-01-01 ", text).cast(pa.timestamp("us")).cast(kind)
    return text.cast(kind)


def _printed(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _printed(values.dictionary).take(values.indices)
    if pa.types.is_list(kind):
        return _printed_lists(values)
    if kind == pa.uuid():
        return _to_hex(values.storage)
    if type_name(kind) == "bytea":
        return concatenated("\\x", _to_hex(values))
    if kind == PLAIN_NUMERIC:  # without the zeros that reading added
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    if pa.types.is_timestamp(kind):  # the cast refuses nanoseconds, which the server would round
        values = values.cast(pa.timestamp("us", "UTC" if kind.tz else None))
    return values.cast(pa.string())


def _printed_lists(lists: pa.ListArray) -> pa.Array:
    offsets = to_numpy(lists.offsets, np.int32)
    values = _printed(lists.values[offsets[0] : offsets[-1]])
    if not pa.types.is_integer(lists.type.value_type):
        for special in '\\"':
            values = pc.replace_substring(values, special, "\\" + special)
        values = concatenated('"', values, '"')
    return concatenated("{", joined(lists, pc.coalesce(values, texts(["NULL"])[0]), ","), "}")


def _to_hex(values: pa.Array) -> pa.Array:
    values = values.cast(pa.binary())
    return _rescaled(values, binascii.hexlify(_all_bytes(values)), 2).cast(pa.string())


def _from_hex(text: pa.Array) -> pa.Array:
    return _rescaled(text, binascii.unhexlify(_all_bytes(text)), 0.5)


def _rescaled(like: pa.Array, data: bytes, factor: float) -> pa.Array:
    """`data`, cut into values that are `factor` times as long as those of `like`."""
    offsets = _offsets(like)
    scaled = ((offsets - offsets[0]) * factor).astype(np.int32)
    buffers = [to_arrow(to_numpy(like.is_valid(), np.bool_)).buffers()[1], pa.py_buffer(scaled)]
    return pa.Array.from_buffers(pa.binary(), len(like), [*buffers, pa.py_buffer(data)])


def _offsets(text: pa.Array) -> np.ndarray:
    return np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)


def _all_bytes(text: pa.Array) -> pa.Buffer:
    offsets = _offsets(text)
    return (text.buffers()[2] or pa.py_buffer(b""))[int(offsets[0]) : int(offsets[-1])]
