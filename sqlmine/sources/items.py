"""How text becomes an item, in a file and in an option alike."""

from collections.abc import Iterable
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.options import flag
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.text import texts

NO_BREAK_SPACES = "\xa0\u202f"


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def clean_text(column: pa.Array) -> pa.Array:
    """The text trimmed, in NFC and with plain spaces, or NULL if empty. A dictionary stays one."""
    if pa.types.is_dictionary(column.type):
        cleaned = clean_text(column.dictionary)
        if cleaned.equals(column.dictionary):
            return column
        merged = cleaned.dictionary_encode()
        return pa.DictionaryArray.from_arrays(
            merged.indices.take(column.indices), merged.dictionary
        )
    characters = np.frombuffer(column.buffers()[2] or b"", np.int8)  # beyond ASCII is negative
    lowest = characters.min(initial=127)
    if lowest < 0:
        column = pc.utf8_normalize(column, form="NFC")
        for space in NO_BREAK_SPACES:
            column = pc.replace_substring(column, space, " ")
    if lowest <= ord(" "):
        column = pc.utf8_trim_whitespace(column)
    lengths = pc.binary_length(column)
    if pc.min(lengths).as_py() == 0:
        return pc.if_else(lengths.cast(pa.bool_()), column, pa.nulls(1, column.type)[0])
    return column


def typed_items(
    values: Iterable[object],
    item_type: pa.DataType,
    *,
    from_text: bool = False,
    option: str = "require_item",
) -> pa.Array:
    """Values typed in a shell or passed from Python, as items of this type, in the same order."""
    items = [pa.nulls(0, item_type)]
    for value in values:
        try:
            item = _typed(value, item_type)
        except pa.ArrowException, ValueError, TypeError, ArithmeticError:
            item = pa.nulls(1, item_type)
        if from_text and is_text(item_type):
            item = clean_text(item)
        elif from_text and pa.types.is_integer(item_type) and str(item[0]) != str(value).strip():
            item = pa.nulls(1, item_type)  # 007 is not 7
        if item.null_count:
            raise InputError(
                f"{flag(option)} {value!r} cannot be an item of this source, whose items have "
                f"the type {item_type}. Write it as the source does."
            )
        items.append(item)
    return pa.concat_arrays(items)


def _typed(value: object, kind: pa.DataType) -> pa.Array:
    if value is None:
        return pa.nulls(1, kind)
    if kind == pa.uuid():
        return pa.array([UUID(str(value)).bytes], kind.storage_type).cast(kind)
    if isinstance(value, str) and pa.types.is_time(kind):
        return texts([f"1970-01-01 {value.strip()}"]).cast(pa.timestamp("us")).cast(kind)
    if isinstance(value, str):
        is_number = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
        return texts([value.strip() if is_number else value]).cast(kind)
    if isinstance(value, np.generic):
        return to_arrow(np.array([value])).cast(kind)
    if isinstance(value, UUID | Decimal) or type(value) is int:
        return texts([str(value)]).cast(kind)
    return pa.array([value]).cast(kind)
