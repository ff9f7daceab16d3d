"""Arrow values of any type as text, without a Python object for each row."""

import json
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
lazy import pyarrow.compute as pc

# Stands for a numeric that declares no scale, or more digits than DuckDB and Arrow share.
PLAIN_NUMERIC = pa.decimal128(38, 10)


def texts(values: Iterable[str]) -> pa.StringArray:
    """An Arrow array of these strings. `pa.array` would import pandas, which is slow."""
    encoded = [value.encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)]).astype(np.int32)
    return pa.StringArray.from_buffers(
        len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def concatenated(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """The parts joined row by row. A str stands in every row."""
    columns = (texts([part])[0] if isinstance(part, str) else part for part in (*parts, separator))
    return pc.binary_join_element_wise(*columns)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def as_text(values: pa.Array) -> pa.Array:
    """Each value as text. A list becomes a JSON array, so that its items can be told apart."""
    kind = values.type
    if is_list(kind):
        return concatenated("[", joined(values, as_json(values.flatten()), ", "), "]")
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return as_text(values.storage)
    if is_number(kind) or kind in (pa.string(), pa.bool_()) or pa.types.is_date(kind):
        return unpadded(values).cast(pa.string())
    # Arrow has no faithful cast for the rest, so Python spells each distinct value.
    if pa.types.is_nested(kind):
        return _spelt(values)
    coded = (values.storage if kind == pa.uuid() else values).dictionary_encode()
    return _spelt(coded.dictionary.cast(kind)).take(coded.indices)


def joined(lists: pa.Array, members: pa.Array, separator: str) -> pa.Array:
    """One text for each list, made of `members`, which stand for the flattened lists."""
    offsets = pc.subtract(lists.offsets, lists.offsets[0]).cast(pa.int32())
    relisted = pa.ListArray.from_arrays(offsets, members, mask=lists.is_null())
    return pc.binary_join(relisted, texts([separator])[0])


def unpadded(values: pa.Array) -> pa.Array:
    """Plain numerics as text, without the zeros that Arrow's scale adds. The rest is unchanged."""
    if values.type == pa.list_(PLAIN_NUMERIC):
        return pa.ListArray.from_arrays(values.offsets, unpadded(values.values))
    if values.type != PLAIN_NUMERIC:
        return values
    coded = values.dictionary_encode()
    spelt = (f"{number:f}".rstrip("0").rstrip(".") for number in coded.dictionary.to_pylist())
    return texts(spelt).take(coded.indices)


def _spelt(values: pa.Array) -> pa.Array:
    def spell(value: object) -> str | None:
        if isinstance(value, bytes):
            return "\\x" + value.hex()
        return None if value is None else str(value)

    return pa.array([spell(value) for value in values.to_pylist()], pa.string())


def as_json(values: pa.Array) -> pa.Array:
    """Numbers as they are, and everything else as a JSON string."""
    spelt = as_text(values)
    if is_number(values.type):
        return spelt
    if not pc.any(pc.match_substring_regex(spelt, r'["\\\x00-\x1f]')).as_py():
        return concatenated('"', spelt, '"')
    coded = spelt.dictionary_encode()
    quoted = (json.dumps(text, ensure_ascii=False) for text in coded.dictionary.to_pylist())
    return texts(quoted).take(coded.indices)
