"""Lists that are written as text in one cell, such as `["a", "b"]`, `{a,b}` or `a;b`."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.text import texts
from sqlmine.sources.advice import Unclear
from sqlmine.sources.batches import conform, is_list, list_offsets, offsets_of
from sqlmine.sources.items import clean_text
from sqlmine.sources.roles import LAYOUT_CHOICES
from sqlmine.sources.signs import likely_separator
from sqlmine.sources.table import BatchStream

SAMPLE_CELLS = 1000
BRACKETS = "[]"  # in place of a separator
BRACKETED = r"(?s)^(?:\[.*\]|\{.*\}|(?:c|set|frozenset)?\(.*\))$"
_OUTER_BRACKETS = r"(?s)^(?:frozenset\(\{(.*)\}\)|[a-z]*.(.*).)$"
_MARKS = ",;|"
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
# One element and the comma after it. NumPy writes no commas between quoted elements.
_ELEMENT = rf"""(?s)\s*(?:({_QUOTED})\s*,?|([^,]*),|([^,]+)$)"""
_ESCAPE = re.compile(r"(?s)(?:\\(?:u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2}))+|\\(.)")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_NULLS = ("NULL", "null", "None", "nan")


def separator_of(
    cells: list[str], column: str, options: Options, keys_repeat: Callable[[], bool] | None
) -> str | None:
    """What separates the items in a text column's cells, or None if each cell is one item.

    `cells` are the first ones, and `column` is for messages. Without a key, rows must be lists.
    """
    cells = [cell for cell in map(str.strip, cells) if cell]
    bracketed = cells and all(re.match(BRACKETED, cell) for cell in cells)
    if given := options.item_separator:
        return BRACKETS if bracketed and given.strip() == "," else {"tab": "\t"}.get(given, given)
    if keys_repeat and options.layout != "baskets":
        quoted = bracketed and any(re.search(rf"[\[({{]{_QUOTED}", cell) for cell in cells)
        if options.layout == "long" or (not quoted and keys_repeat()):
            return None
        if not bracketed and (mark := likely_separator(cells)):
            raise Unclear(
                f"Every basket would have one item, and the cells of {column} hold {mark!r}. "
                "If each cell is one item, pass --layout long. To split them, pass:",
                item_separator=mark,
            )
    elif not bracketed:
        shares = {mark: sum(mark in cell for cell in cells) for mark in _MARKS}
        marks, likely = [mark for mark in shares if shares[mark]], likely_separator(cells)
        if len(marks) == 1 and 3 * shares[marks[0]] > len(cells):
            return marks[0]
        if not (marks or likely) and (options.layout == "baskets" or not cells):
            return ","
        cause = f"It is not clear that {column} holds lists, nor what separates their items."
        if likely:
            raise Unclear(
                f"{cause} If each row is one item, name the key with --basket COL. If each row is "
                f"a basket with {likely!r} between its items, pass:",
                item_separator=likely,
            )
        raise InputError(f"{cause} If it does, pass --item-separator. {LAYOUT_CHOICES}")
    return BRACKETS if bracketed else None


def with_lists(
    rows: BatchStream, name: str, separator: str, column: str, sure: bool
) -> BatchStream:
    """The rows with a column of text, or of lists of text, split. `sure` if the user said how."""
    rivals = f"[{_MARKS.replace(separator, '')}]"

    def split(cells: pa.Array) -> pa.Array:
        if is_list(cells.type):
            lists = split(cells.flatten())
            offsets = list_offsets(lists)[list_offsets(cells)]
            return pa.ListArray.from_arrays(to_arrow(offsets), lists.flatten())
        cells = decoded(conform(cells, pa.string()))
        if separator == BRACKETS:
            return split_bracketed(clean_text(cells), column)
        if not sure and len(odd := cells.filter(pc.match_substring_regex(cells, rivals))):
            raise InputError(
                f"The items in {column} seem to be separated by {separator!r}, but one cell is "
                f"{odd[0].as_py()[:60]!r}. Pass --item-separator."
            )
        return clean_lists(pc.split_pattern(cells, separator))

    batches = (
        batch.set_column(batch.schema.get_field_index(name), name, split(batch[name]))
        for batch in rows.batches
    )
    listed = pa.field(name, pa.list_(pa.string()))
    return BatchStream(rows.schema.set(rows.schema.names.index(name), listed), batches, rows.total)


def clean_lists(lists: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(to_arrow(list_offsets(lists)), clean_text(lists.flatten()))


def split_bracketed(cells: pa.Array, column: str) -> pa.Array:
    if len(odd := cells.filter(pc.invert(pc.match_substring_regex(cells, BRACKETED)))):
        raise InputError(
            f"There are lists in brackets in {column}, but also {odd[0].as_py()[:60]!r}. "
            "Write that one like the others."
        )
    inner = pc.utf8_slice_codeunits(cells, 1, -1)
    if pc.any(pc.match_substring_regex(cells, "^[a-z]")).as_py():
        inner = pc.replace_substring_regex(cells, _OUTER_BRACKETS, r"\1\2")
    # Text has no NUL, so one can end each element.
    ended = pc.replace_substring_regex(inner, _ELEMENT, "\\1\\2\\3\0")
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
