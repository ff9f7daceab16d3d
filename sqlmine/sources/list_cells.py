"""A list column in a text file: cells such as `["a", "b"]`, `{a,b}` or `a;b`."""

import itertools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.sources.batches import list_offsets, offsets_of
from sqlmine.sources.items import clean_text, is_text, texts
from sqlmine.sources.table import BatchStream

_SAMPLE = 1000
_BRACKETED = r"(?s)^(?:\[.*\]|\{.*\})$"
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
# One element and the comma after it. NumPy writes no commas between quoted elements.
_ELEMENT = rf"""(?s)\s*(?:({_QUOTED})\s*,?|([^,]*),|([^,]+)$)"""
_ESCAPE = re.compile(r"(?s)(?:\\(?:u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2}))+|\\(.)")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_NULLS = ("NULL", "null", "None", "nan")


def with_lists(rows: BatchStream, name: str, label: str) -> BatchStream:
    """Splits the cells of this column, if its first cells look like lists."""
    if not is_text(rows.schema.field(name).type):
        return rows
    first = list(itertools.islice(rows.batches, 1))
    rows = rows._replace(batches=itertools.chain(first, rows.batches))
    cells = decoded(first[0][name]).drop_null()[:_SAMPLE].to_pylist() if first else []
    marks = [mark for mark in ",;|" if 3 * sum(mark in cell for cell in cells) > len(cells)]
    bracketed = all(re.match(_BRACKETED, cell) for cell in cells)
    if not bracketed and len(marks) != 1:
        return rows

    def split(column: pa.Array) -> pa.Array:
        if bracketed:
            return _bracketed(column, name, label)
        return clean_lists(pc.split_pattern(column, marks[0]))

    position = rows.schema.get_field_index(name)
    listed = pa.field(name, pa.list_(pa.string()))
    batches = (
        batch.set_column(batch.schema.get_field_index(name), name, split(decoded(batch[name])))
        for batch in rows.batches
    )
    return BatchStream(rows.schema.set(position, listed), batches)


def clean_lists(lists: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(to_arrow(list_offsets(lists)), clean_text(lists.flatten()))


def _bracketed(column: pa.Array, name: str, label: str) -> pa.Array:
    if len(odd := column.filter(pc.invert(pc.match_substring_regex(column, _BRACKETED)))):
        raise InputError(
            f"Column {name!r} of {label} holds lists in brackets, but also "
            f"{odd[0].as_py()[:60]!r}. Write that cell like the others."
        )
    # Text has no NUL, so one can end each element.
    ended = pc.replace_substring_regex(
        pc.utf8_slice_codeunits(column, 1, -1), _ELEMENT, "\\1\\2\\3\0"
    )
    lists = pc.split_pattern(ended, "\0")
    offsets, elements = list_offsets(lists), lists.flatten().dictionary_encode()
    kept = to_numpy(pc.binary_length(elements.dictionary), np.int32) > 0
    kept = kept[to_numpy(elements.indices, np.int32)]
    names = texts(map(_unquoted, elements.dictionary.to_pylist()))
    items = clean_text(names).take(elements.indices.filter(to_arrow(kept)))
    return pa.ListArray.from_arrays(to_arrow(offsets_of(kept)[offsets]), items)


def _unquoted(element: str) -> str:
    if not re.fullmatch(_QUOTED, element, re.DOTALL):
        return "" if element.strip() in _NULLS else element
    return _ESCAPE.sub(_unescaped, element[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1]:
        return _CONTROLS.get(escape[1], escape[1])
    # JSON writes an emoji as two halves, which UTF-16 joins.
    halves = escape[0].encode().decode("unicode_escape")
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
