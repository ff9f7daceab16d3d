"""Delimited lines of any length, one basket each.

Padding them to the longest would cost lines × longest. Each cell is put on a line of its own
instead, and Arrow parses one column. Decoded text has no NUL or CR, so these serve as marks.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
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
from sqlmine.sources.formats.records import CODED_TEXT, Delimited, Record
from sqlmine.sources.formats.sniff import Sample, header_of
from sqlmine.sources.formats.text import Block, matches
from sqlmine.sources.formats.totals import without_total
from sqlmine.sources.items import clean_text
from sqlmine.sources.list_cells import BRACKETED
from sqlmine.sources.roles import LAYOUT_CHOICES, ignored_positions, matching_columns, named_columns
from sqlmine.sources.source import Reading
from sqlmine.sources.table import BatchStream, Table

_END_OF_BASKET = "\n\0\n"
_END_OF_CELL = "\r"


def open_lines(
    first: Sample, others: Iterator[Sample], label: str, workspace: Workspace, reading: Reading
) -> Table:
    """A table with a column for each position, and a list of the cells that have no other role."""
    options = workspace.options
    if not (options.layout or _is_ragged(first.rows)) and any(r.filled[1:] for r in first.rows):
        raise InputError(f"The layout of {label} is not clear. {LAYOUT_CHOICES}")
    header, parts = _header(first, options), []
    cells = first.text.names(header.cells) if header else []
    width = max(len(row.cells) for row in first.rows)
    names = [name or str(at + 1) for at, name in itertools.zip_longest(range(width), cells)]
    named = {name for wanted in named_columns(options) for name in matching_columns(wanted, names)}
    taken = ignored_positions(names, options, label) | set(map(names.index, named))
    for sampled in itertools.chain([first], others):
        own = header if sampled is first else _header(sampled, options)
        if (
            taken
            and own
            and header
            and own.cells[: max(taken) + 1] != header.cells[: max(taken) + 1]
        ):
            raise InputError(f"The files of {label} start with different columns. Align them.")
        _refuse_misreading(sampled, own, taken, options)
        parts.append(sampled.below(own, reading))
    items = "all items" if matching_columns("items", names) else "items"

    def select(wanted: list[str], repeating: list[str]) -> BatchStream:
        columns = {name: names.index(name) for name in wanted if name != items}
        types = {**dict.fromkeys(columns, pa.string()), items: pa.list_(pa.string())}

        def batches() -> Iterator[pa.RecordBatch]:
            for part in parts:
                blocks = without_total(part.blocks(reading), part, names, options, reading)
                parse = partial(_parse, part, [*columns.values()], taken, reading)
                for arrays in threaded_map(parse, blocks, workspace.threads):
                    yield pa.RecordBatch.from_arrays(arrays, list(types))

        return BatchStream(pa.schema(types), batches())

    kind = f" with {'a' if header else 'no'} header"
    return Table(label, kind, [*names, items], select, from_text=True, items=items)


def _is_ragged(rows: list[Record]) -> bool:
    """Whether lines differ in length as a table's rows do not."""
    rows = list(itertools.dropwhile(lambda row: len(row.filled) < 2, rows))
    widths = [max(at for at, cell in enumerate(row.cells) if cell) for row in rows]
    gaps = sum(len(row.filled) <= width for row, width in zip(rows, widths, strict=True))
    usual = max(Counter(widths).values(), default=0)
    return 10 * (len(rows) - usual) > len(rows) and gaps <= 1 + len(rows) // 10


def _header(sampled: Sample, options: Options) -> Record | None:
    """The header, if the options say or name one, or if it is like `Item 1,Item 2`."""
    first, *rest = sampled.rows
    if options.header != "no" and not all(map(str.isdecimal, named_columns(options))):
        return header_of(sampled, options)
    if options.header:
        return first if options.header == "yes" else None
    if any(not name.isdecimal() and name in first.cells for name in options.ignore_column):
        return first
    stem = first.filled[0].rstrip("0123456789")
    width = max(len(row.filled) for row in sampled.rows)
    numbered = ([f"{stem}{n + start}" for n in range(max(width, 2))] for start in (0, 1))
    others = (cell for row in rest if row.cells != first.cells for cell in row.filled)
    recurs = any(re.fullmatch(re.escape(stem) + r"\d+", cell) for cell in others)
    return first if rest and first.filled in numbered and not recurs else None


def _refuse_misreading(
    sampled: Sample, header: Record | None, taken: set[int], options: Options
) -> None:
    label, first = sampled.text.file.label, sampled.rows[0].cells
    rows = [row.cells for row in sampled.rows if not header or row.start > header.start]
    if rows and all(len(row) == 1 and re.match(BRACKETED, row[0]) for row in rows):
        cure = {"item": first[0]} if header else {"header": "no", "item": "1"}
        raise Unclear(f"Each line of {label} is a list in quotes. Pass:", **cure)
    lines = [[cell for at, cell in enumerate(row) if cell and at not in taken] for row in rows]
    columns = [str(at + 1) for at in range(len(first) + 9) if at not in taken]
    strange = None if header or options.header else partial(_strange_lines, sampled)
    signs.refuse_misread_lines(lines, columns, label, options, strange)
    if (
        not (options.layout or options.item_separator or header)
        and all(first)
        and {len(row) for row in rows} == {len(first)}
    ):
        raise Unclear(
            f"The layout of {label} is not clear. {LAYOUT_CHOICES} It looks like:", layout="baskets"
        )


def _strange_lines(sampled: Sample, lines: signs.Lines) -> int:
    """How many lines at the start are unlike baskets: set apart, or with cells that never recur."""
    rows, text, first = sampled.rows, sampled.text, sampled.rows[0].cells
    strange = signs.strange_first_lines(lines)
    # The sample may be too short to hold a rare item twice.
    end, cells = rf"[\x{ord(text.delimiter):02x}\n]", "|".join(map(re.escape, lines[0][:100]))
    later = (data[max(rows[-1].end - start - 1, 0) :] for data, start in text.file.blocks())
    if strange and cells and any(matches(data, rf"(^|{end})({cells}){end}") for data in later):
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
        names = pc.replace_substring(
            names, _END_OF_CELL, text.file.long_delimiter or text.delimiter
        )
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
