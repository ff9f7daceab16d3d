"""Tables in CSV and its kin. Every cell is text, so that `007` and `1.10` stay what they are."""

import csv
import io
import statistics
from dataclasses import replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError, LimitError
from sqlmine.options import Options
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.advice import advising
from sqlmine.sources.formats import sniff
from sqlmine.sources.formats.headers import header_of, share_of_own_names
from sqlmine.sources.formats.lines import open_lines
from sqlmine.sources.formats.records import CODED_TEXT, Delimited, Sample
from sqlmine.sources.formats.stray_rows import refuse_units, without_total
from sqlmine.sources.formats.text import Block, TextFile
from sqlmine.sources.formats.union import union
from sqlmine.sources.items import clean_text
from sqlmine.sources.limits import MOST_COLUMNS
from sqlmine.sources.roles import BY_COLUMN, ignored_positions
from sqlmine.sources.source import Reading
from sqlmine.sources.table import BatchStream, Table

_SPACES = b' \t\v\f\x1c\x1d\x1e\x1f"'  # and quotes, which may hold any


def open_delimited(
    files: list[TextFile], label: str, workspace: Workspace, reading: Reading, usual: str | None
) -> Table:
    """`usual` is the delimiter that the files' suffix implies."""
    options, tables = workspace.options, []
    is_table = sniff.has_columns(options) and (options.layout != "baskets" or options.item)
    for file in files:
        if (sample := sniff.sample(file, options, usual)).rows:
            with advising(options, preview := sample.preview):
                table = (_open_table if is_table else open_lines)(sample, workspace, reading)
            delimiter = sample.text.file.long_delimiter or sample.text.delimiter
            kind = f"text separated by {delimiter!r} {table.kind}"
            tables.append(replace(table, kind=kind, preview=preview, partitions=file.partitions))
    if not tables:
        raise InputError(f"{label} has no header and no rows. Check the source.")
    return union(tables, label, options)


def _open_table(sample: Sample, workspace: Workspace, reading: Reading) -> Table:
    options = workspace.options
    if options.header == "no":
        width = statistics.median_high(len(row.cells) for row in sample.rows)
        names = [str(at + 1) for at in range(width)]
        return text_table(sample.text, names, "with no header", workspace, reading)
    header = header_of(sample, options)
    text, below, names = (
        sample.text_below(header, reading),
        sample.cells_below(header),
        header.names,
    )
    refuse_units([row for row in below if row != header.cells], names, text.file.label, options)
    if options.layout in BY_COLUMN and share_of_own_names(header, below) == 1:
        text = replace(text, header=b"")  # a basket of all items looks like it
    return text_table(text, names, "with a header", workspace, reading)


def text_table(
    text: Delimited,
    names: list[str],
    kind: str,
    workspace: Workspace,
    reading: Reading,
    *,
    has_totals: bool = True,
) -> Table:
    """The rows of one file under these names. `has_totals` if people may have added such a row."""
    options, label = workspace.options, text.file.label
    if len(names) > MOST_COLUMNS:
        raise LimitError(
            f"{label} has {len(names):,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Write it with one item a row."
        )

    def select(wanted: list[str], repeating: list[str]) -> BatchStream:
        reader = _Reader(text, names, wanted, repeating, options, reading)
        blocks = text.blocks(reading, 2)  # a table's rows hold few items
        if has_totals:
            blocks = without_total(blocks, text, names, options, reading)
        schema = pa.schema(dict.fromkeys(wanted, pa.string()))
        return BatchStream(schema, threaded_map(reader.parse, blocks, workspace.threads))

    return Table(label, kind, names, select, from_text=True, partitions=text.file.partitions)


class _Reader:
    """Turns blocks of one file into batches of the `wanted` columns."""

    def __init__(
        self,
        text: Delimited,
        names: list[str],
        wanted: list[str],
        coded: list[str],
        options: Options,
        reading: Reading,
    ) -> None:
        self._text, self._width, self._reading = text, len(names), reading
        first = {name: at for at, name in reversed(list(enumerate(names)))}
        self._positions = {name: first[name] for name in wanted}
        self._spaces = set(_SPACES) - {ord(text.delimiter)} | {ord(" ")}
        # Where columns name the items, a value with no name above it would be an item lost.
        unnamed = {at for at, name in enumerate(names) if at and not (name or options.item)}
        self._unnamed = unnamed and unnamed - ignored_positions(names, options, text.file.label)
        self._types = {first[name]: CODED_TEXT if name in coded else pa.string() for name in wanted}
        self._types |= dict.fromkeys(self._unnamed, pa.string())

    def parse(self, block: Block) -> pa.RecordBatch:
        text, data = self._text, block.data
        # Text that needs cleaning is read as dictionaries, so that each name is cleaned once.
        is_clean = data.isascii() and not any(space in data for space in self._spaces)
        types = dict.fromkeys(self._types, pa.string()) if is_clean else self._types
        try:
            parsed = text.parse(data, self._width, types)
        except pa.ArrowInvalid:
            parsed = text.parse(data := self._evened(block), self._width, types)
        cells = dict(zip(types, parsed if is_clean else map(clean_text, parsed), strict=True))
        for position in self._unnamed:
            if len(stray := cells[position].drop_null()):
                raise InputError(
                    f"Column {position + 1} of {text.file.label} has no name but holds "
                    f"{stray[0].as_py()[:60]!r}. Name it, or pass --ignore-column {position + 1}. "
                    "For lines above the header, pass --skip-lines."
                )
        batch = pa.record_batch({name: cells[at] for name, at in self._positions.items()})
        if all(column.null_count for column in cells.values()):  # there may be blank rows
            unused = dict.fromkeys(set(range(self._width)) - cells.keys(), pa.string())
            others = map(clean_text, text.parse(data, self._width, unused)) if unused else ()
            batch = batch.filter(reduce(pc.or_, (c.is_valid() for c in (*cells.values(), *others))))
            self._reading.skip("blank", len(parsed[0]) - len(batch))
        return batch

    def _evened(self, block: Block) -> bytes:
        """The block with all rows as wide as the header, where that loses and invents nothing."""
        text, width, least = self._text, self._width, max(self._positions.values()) + 1
        even = io.StringIO()
        writer = csv.writer(even, delimiter=text.delimiter, lineterminator="\n")
        for cells, start, _ in text.records(block.data.decode()):
            if any(cells[width:]) or (len(cells) < least and any(cells)):
                place = text.file.place(block.start, start)
                raise InputError(
                    f"{place}, {', '.join(cells)[:60]!r}, has {len(cells)} cell(s) where the table "
                    f"has {width}. Quote cells that contain the delimiter, keep the delimiters of "
                    "empty cells, and remove lines that are no data. If each further cell is an "
                    "item, pass --layout baskets in place of the item column."
                )
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
        return even.getvalue().encode()
