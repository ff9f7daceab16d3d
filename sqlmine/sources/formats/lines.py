"""Delimited lines of any length, one basket each.

Padding them to the longest would cost lines × longest. Each cell is put on a line of its own
instead, and Arrow parses one column. Decoded text has no NUL or CR, so these serve as marks.
"""

import itertools
import re
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import signs
from sqlmine.sources.advice import Unclear
from sqlmine.sources.formats.headers import header_of
from sqlmine.sources.formats.records import CODED_TEXT, Delimited, Record, Sample
from sqlmine.sources.formats.stray_rows import without_total
from sqlmine.sources.formats.text import Block, matches
from sqlmine.sources.items import clean_text
from sqlmine.sources.list_cells import BRACKETED
from sqlmine.sources.roles import LAYOUT_CHOICES, ignored_positions, matching_columns, named_columns
from sqlmine.sources.source import Reading
from sqlmine.sources.table import BatchStream, Table

_END_OF_BASKET = "\n\0\n"
_END_OF_CELL = "\r"


def open_lines(sample: Sample, workspace: Workspace, reading: Reading) -> Table:
    """A table with a column for each position, and a list of the cells that have no other role."""
    options, label, rows = workspace.options, sample.text.file.label, sample.rows
    if not (options.layout or _is_ragged(rows)) and any(row.filled[1:] for row in rows):
        raise InputError(f"The layout of {label} is not clear. {LAYOUT_CHOICES}")
    in_path = list(sample.text.file.partitions)
    named = [name for name in named_columns(options) if not matching_columns(name, in_path)]
    header, width = _header(sample, named, options), max(len(row.cells) for row in rows)
    cells = header.names if header else []
    names = [name or str(at + 1) for at, name in itertools.zip_longest(range(width), cells)]
    used = (name for wanted in named_columns(options) for name in matching_columns(wanted, names))
    taken = ignored_positions(names, options, label) | set(map(names.index, used))
    _refuse_misreading(sample, header, taken, options)
    text = sample.text_below(header, reading)
    items = "all items" if matching_columns("items", names) else "items"

    def select(wanted: list[str], repeating: list[str]) -> BatchStream:
        columns = {name: names.index(name) for name in wanted if name != items}
        schema = pa.schema({**dict.fromkeys(columns, pa.string()), items: pa.list_(pa.string())})
        blocks = without_total(text.blocks(reading), text, names, options, reading)
        parse = partial(_parse, text, [*columns.values()], taken, reading)
        parsed = threaded_map(parse, blocks, workspace.threads)
        return BatchStream(schema, (pa.record_batch(arrays, schema.names) for arrays in parsed))

    kind = f"with {'a' if header else 'no'} header"
    return Table(label, kind, [*names, items], select, from_text=True, items=items)


def _is_ragged(rows: list[Record]) -> bool:
    """Whether lines differ in length as a table's rows do not."""
    rows = list(itertools.dropwhile(lambda row: len(row.filled) < 2, rows))
    widths = [max(at for at, cell in enumerate(row.cells) if cell) for row in rows]
    gaps = sum(len(row.filled) <= width for row, width in zip(rows, widths, strict=True))
    usual = max(Counter(widths).values(), default=0)
    return 10 * (len(rows) - usual) > len(rows) and gaps <= 1 + len(rows) // 10


def _header(sample: Sample, named: list[str], options: Options) -> Record | None:
    """The header, if the options say or name one, or if it is like `Item 1,Item 2`."""
    first, *rest = sample.rows
    if options.header != "no" and not all(map(str.isdecimal, named)):
        return header_of(sample, options)
    if options.header:
        return first if options.header == "yes" else None
    if any(not name.isdecimal() and name in first.cells for name in options.ignore_column):
        return first
    stem = first.filled[0].rstrip("0123456789")
    width = max(len(row.filled) for row in sample.rows)
    numbered = ([f"{stem}{n + start}" for n in range(max(width, 2))] for start in (0, 1))
    others = (cell for row in rest if row.cells != first.cells for cell in row.filled)
    recurs = any(re.fullmatch(re.escape(stem) + r"\d+", cell) for cell in others)
    return first if rest and first.filled in numbered and not recurs else None


def _refuse_misreading(
    sample: Sample, header: Record | None, taken: set[int], options: Options
) -> None:
    label, first = sample.text.file.label, sample.rows[0].cells
    rows = sample.cells_below(header)
    if rows and all(len(row) == 1 and re.match(BRACKETED, row[0]) for row in rows):
        cure = {"item": first[0]} if header else {"header": "no", "item": "1"}
        raise Unclear(f"Each line of {label} is a list in quotes. Pass:", **cure)
    lines = [[cell for at, cell in enumerate(row) if at not in taken] for row in rows]
    columns = [str(at + 1) for at in range(max(map(len, rows), default=0)) if at not in taken]
    strange = None if header or options.header else partial(_strange_lines, sample)
    signs.refuse_misread_lines(lines, columns, label, options, strange)
    if (
        not (options.layout or options.item_separator or header)
        and all(first)
        and {len(row) for row in rows} == {len(first)}
    ):
        raise Unclear(
            f"The layout of {label} is not clear. {LAYOUT_CHOICES} It looks like:", layout="baskets"
        )


def _strange_lines(sample: Sample, lines: signs.Lines) -> int:
    """How many lines at the start are unlike baskets: set apart, or with cells that never recur."""
    rows, text, first = sample.rows, sample.text, sample.rows[0].cells
    strange = signs.strange_first_lines(lines)
    # The sample may be too short to hold a rare item twice.
    cells = "|".join(map(re.escape, lines[0][:100]))
    later, again = text.file.after(rows[-1].end).blocks(), rf"(^|{text.end})({cells}){text.end}"
    if strange and cells and any(matches(data, again) for data, _ in later):
        strange = 0
    if strange and first[0] and rows[strange - 1].filled[1:]:
        places = {(at, cell) for row in rows[strange:] for at, cell in enumerate(row.filled)}
        if not _is_ragged(rows[strange:]) or len(places) == len({cell for _, cell in places}):
            raise InputError(
                f"{text.file.label} seems to be a table with a header. {LAYOUT_CHOICES} If each "
                "line is a basket, say with --header yes or --header no how the file starts."
            )
    gaps = [row.start > above.end for above, row in itertools.pairwise(rows)]
    is_title = gaps[:1] == [True] and not any(gaps[1:]) and " " in first[0] and not any(first[1:])
    # R and pandas leave the column of row numbers unnamed, and pandas numbers the others.
    is_unnamed = gaps and not first[0] and all(row.cells[0] for row in rows[1:])
    is_padded = all(len(row.cells) == len(first) for row in rows) and _is_ragged(rows)
    is_numbered = is_padded and first == list(map(str, range(len(first))))
    return max(strange, bool(is_title or is_unnamed or is_numbered))


def _parse(
    text: Delimited, positions: list[int], taken: set[int], reading: Reading, block: Block
) -> list[pa.Array]:
    """The cells at these positions, and then a list of each line's cells that are not `taken`."""
    stacked = (b"\n" + block.data).replace(b"\n", _END_OF_BASKET.encode())[1:]
    stacked = stacked.replace(text.delimiter.encode(), _END_OF_CELL.encode())
    keeps_places = bool(positions or taken) and text.delimiter != " "
    (cells,) = text.parse(stacked, 1, {0: CODED_TEXT}, keep_blank=keeps_places)
    names = pa.concat_arrays([pa.nulls(1, pa.string()), cells.dictionary[1:]])
    if b'"' in block.data:  # inside quotes, the marks stand for what they replaced
        names = pc.replace_substring(names, _END_OF_BASKET, "\n")
        names = pc.replace_substring(names, _END_OF_CELL, text.delimiter)
    # The mark comes first, so its code is 0. It is no item, and nor is an empty cell.
    codes = to_numpy(cells.indices, np.int32)
    is_mark = codes == 0
    if cells.null_count:
        is_given = to_numpy(cells.is_valid(), np.bool_)
        codes, is_mark = codes * is_given, is_mark & is_given
    merged, marks = clean_text(names).dictionary_encode(), np.flatnonzero(is_mark)
    is_item = to_numpy(merged.is_valid(), np.bool_)[codes]
    offsets = np.cumsum(is_item, dtype=np.int32)[marks]
    is_filled = np.diff(offsets) > 0
    reading.skip("blank", len(is_filled) - np.count_nonzero(is_filled))

    def places(position: int) -> np.ndarray:
        return np.minimum(marks[:-1] + 1 + position, marks[1:])[is_filled]

    if taken:
        is_item[np.concatenate(list(map(places, taken)))] = False
        offsets = np.cumsum(is_item, dtype=np.int32)[marks]
    indices = to_arrow(to_numpy(merged.indices, np.int32)[codes[is_item]])
    items = pa.DictionaryArray.from_arrays(indices, merged.dictionary, safe=False)
    lists = pa.ListArray.from_arrays(to_arrow(offsets[np.append(True, is_filled)]), items)
    return [*(merged.take(to_arrow(codes[places(at)])) for at in positions), lists]
