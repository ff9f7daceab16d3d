"""FIMI and SPMF text: one basket a line, with white space between its items."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.text import texts
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import signs
from sqlmine.sources.advice import advising, preview_of
from sqlmine.sources.batches import offsets_of
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.items import clean_text
from sqlmine.sources.source import Reading
from sqlmine.sources.table import BatchStream, Table, basket_batch, basket_schema, basket_table

_SPACE = ord(" ")
_SEPARATORS = bytes(range(_SPACE + 1))
# Among integers any such line is a comment. Among words, `#python` and `@bob` are items.
_COMMENT = re.compile(rb"^[ \t]*[@#%].*\n", re.MULTILINE)
_SURE_COMMENT = re.compile(rb"^[ \t]*(?:[#%]+(?:[ \t].*)?|@(?:ITEM=|CONVERTED_).*)\n", re.MULTILINE)
_ITEM_NAME = re.compile(rb"^[ \t]*@ITEM=([^=\n]+)=(.*)", re.MULTILINE | re.IGNORECASE)
_WIDE_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_SAMPLE_LINES = 1000
_WORD = 8  # bytes, and so digits, that are converted at once


def open_fimi(files: list[TextFile], label: str, workspace: Workspace, reading: Reading) -> Table:
    options = workspace.options
    if options.header == "yes":
        files = [file.after(1) for file in files]
    # One late word makes every item text, so the type takes a pass of its own.
    names: dict[TextFile, dict[str, str]] = {file: {} for file in files}
    integers, has_baskets = True, False
    for file in files:
        for data, _ in file.blocks():
            if b"@" in data:
                _add_names(data, names[file], file.label)
            if integers:
                data = _baskets_only(data, _COMMENT, Reading())
                integers, has_baskets = _has_only_integers(data), has_baskets or bool(data.strip())
    comment = _COMMENT if integers and has_baskets else _SURE_COMMENT
    _refuse_misreading(files[0], comment, options)
    integers = comment is _COMMENT and not any(names.values())

    def batches() -> Iterator[pa.RecordBatch]:
        for file in files:
            parse = _integer_baskets if integers else _TextBaskets(names[file])
            blocks = (_baskets_only(block.data, comment, reading) for block in file.blocks())
            yield from threaded_map(partial(parse, reading), blocks, workspace.threads)

    rows = BatchStream(basket_schema(pa.int64() if integers else pa.string()), batches())
    return basket_table(label, "text separated by spaces", rows, from_text=True)


def _refuse_misreading(file: TextFile, comment: re.Pattern[bytes], options: Options) -> None:
    head = comment.sub(b"", file.head.encode()).decode()
    lines = list(filter(None, map(str.split, head.split("\n", _SAMPLE_LINES)[:-1])))
    # Numbers are no header, and the first baskets of a sparse file may have only rare ones.
    strange = None if options.header or comment is _COMMENT else signs.strange_first_lines
    with advising(options, preview_of(lines)):
        signs.refuse_misread_lines(lines, list("123456789"), file.label, options, strange)


def _add_names(data: bytes, names: dict[str, str], label: str) -> None:
    for number, name in _ITEM_NAME.findall(data):
        number, name = number.decode().strip(), name.decode().strip()
        if name and names.setdefault(number, name) != name:
            raise InputError(f"{label} gives item {number} two names. Keep one @ITEM line for it.")


def _baskets_only(data: bytes, comment: re.Pattern[bytes], reading: Reading) -> bytes:
    if b"@" in data or b"#" in data or b"%" in data:
        data, comments = comment.subn(b"", data)
        reading.skip("comment", comments)
    return data if data.isascii() else _WIDE_SPACES.sub(" ", data.decode()).encode()


def _has_only_integers(data: bytes) -> bool:
    """Whether each item is spelled as its int64 would be, so that `007` is never taken for 7."""
    characters = np.frombuffer(b" " + data, np.uint8)
    gap = characters <= _SPACE
    digit = characters - np.uint8(ord("0")) < 10
    if (gap | digit).all():
        if (gap[:-2] & (characters[1:-1] == ord("0")) & digit[2:]).any():
            return False
        for length in (1, 2, 4, 8):
            digit = digit[:-length] & digit[length:]
        if not digit.any():  # no run of 16 digits, so nothing overflows
            return True
    words = _words(data, *_split(data, Reading())[1:])
    try:
        return bool(words.cast(pa.int64()).cast(pa.string()).equals(words))
    except pa.ArrowInvalid:
        return False


def _split(data: bytes, reading: Reading) -> tuple[pa.Array, np.ndarray, np.ndarray]:
    """The list offsets of the lines that have items, and each item's start and length."""
    characters = np.frombuffer(data, np.uint8)
    edges = np.flatnonzero(np.diff(characters > _SPACE, prepend=False))
    starts, ends = np.ascontiguousarray(edges[::2]), edges[1::2]
    lines = np.searchsorted(starts, np.flatnonzero(characters == ord("\n")))
    offsets = np.append(0, lines[np.diff(lines, prepend=0) > 0])
    reading.skip("blank", len(lines) + 1 - len(offsets))
    return to_arrow(offsets.astype(np.int32)), starts, ends - starts


def _words(data: bytes, starts: np.ndarray, lengths: np.ndarray) -> pa.Array:
    characters = pa.py_buffer(data.translate(None, _SEPARATORS))
    return pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets_of(lengths)), characters)


def _integer_baskets(reading: Reading, data: bytes) -> pa.RecordBatch:
    offsets, starts, lengths = _split(data, reading)
    if b"-" in data or lengths.max(initial=0) > _WORD:
        items = _words(data, starts, lengths).cast(pa.int64())
    else:
        items = to_arrow(_short_integers(data, starts, lengths))
    return basket_batch(pa.ListArray.from_arrays(offsets, items))


def _short_integers(data: bytes, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Loads each item as one 64-bit word, then joins its digits in pairs, fours and eights."""
    words = np.ndarray(len(data), "<u8", data + bytes(_WORD), strides=(1,))[starts]
    words <<= ((_WORD - lengths) * 8).view(np.uint64)
    for digits, mask in ((1, 0x0F0F0F0F0F0F0F0F), (2, 0x00FF00FF00FF00FF), (4, 0x0000FFFF0000FFFF)):
        words &= np.uint64(mask)
        words *= np.uint64((10**digits << 8 * digits) + 1)
        words >>= np.uint64(8 * digits)
    return words.view(np.int64)


class _TextBaskets:
    def __init__(self, names: dict[str, str]) -> None:
        self._numbers, self._names = texts(names), texts(names.values())

    def __call__(self, reading: Reading, data: bytes) -> pa.RecordBatch:
        offsets, starts, lengths = _split(data, reading)
        items = _words(data, starts, lengths).dictionary_encode()
        if len(self._names):
            named = self._names.take(pc.index_in(items.dictionary, self._numbers))
            merged = pc.coalesce(named, items.dictionary).dictionary_encode()
            items = pa.DictionaryArray.from_arrays(
                merged.indices.take(items.indices), merged.dictionary
            )
        return basket_batch(pa.ListArray.from_arrays(offsets, clean_text(items)))
