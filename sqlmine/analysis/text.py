"""Arrow values of any type as text, without a Python object for each row."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.engines.postgres.types import unpadded
from sqlmine.sources.items import texts


def concatenated(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Row by row. A str stands in every row."""
    columns = (texts([part])[0] if isinstance(part, str) else part for part in (*parts, separator))
    return pc.binary_join_element_wise(*columns)


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def as_text(values: pa.Array) -> pa.Array:
    """A list becomes a JSON array, so that its items can be told apart again."""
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
