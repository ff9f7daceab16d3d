"""Tables in CSV and its kin. Every cell is text, so that `007` and `1.10` stay what they are."""

import csv
import io
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError, LimitError
from sqlmine.options import Options
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.advice import advising
from sqlmine.sources.batches import constant
from sqlmine.sources.formats import sniff
from sqlmine.sources.formats.lines import open_lines
from sqlmine.sources.formats.records import CODED_TEXT, Delimited, records_of
from sqlmine.sources.formats.text import Block, TextFile
from sqlmine.sources.formats.totals import without_total
from sqlmine.sources.items import clean_text
from sqlmine.sources.limits import MOST_COLUMNS
from sqlmine.sources.roles import BY_COLUMN, find_column, ignored_positions, matching_columns
from sqlmine.sources.source import Reading
from sqlmine.sources.table import BatchStream, Table

_SPACES = b' \t\v\f\x1c\x1d\x1e\x1f"'  # and quotes, which may hold any


@dataclass(frozen=True)
class TextTable:
    text: Delimited
    names: list[str]
    has_totals: bool = True  # whether people may have added a row of them


def open_delimited(
    files: list[TextFile], label: str, workspace: Workspace, reading: Reading, usual: str | None
) -> Table:
    """`usual` is the delimiter that the files' suffix implies."""
    options = workspace.options
    samples = (found for file in files if (found := sniff.sample(file, options, usual)).rows)
    if not (first := next(samples, None)):
        raise InputError(f"{label} has no header and no rows. Check the source.")
    with advising(options, first.preview):
        if sniff.has_columns(options) and (options.layout != "baskets" or options.item):
            tables = [_with_names(first, options, reading)]
            tables += (_with_names(sampled, options, reading) for sampled in samples)
            table = open_tables(tables, label, workspace, reading)
        else:
            table = open_lines(first, samples, label, workspace, reading)
    delimiter = first.text.file.long_delimiter or first.text.delimiter
    return replace(
        table, kind=f"text separated by {delimiter!r}{table.kind}", preview=first.preview
    )


def _with_names(sampled: sniff.Sample, options: Options, reading: Reading) -> TextTable:
    if options.header == "no":
        width = statistics.median_high(len(row.cells) for row in sampled.rows)
        table = TextTable(sampled.below(None, reading), [str(n + 1) for n in range(width)])
    else:
        header = sniff.header_of(sampled, options)
        text = sampled.below(header, reading)
        below = [row.cells for row in sampled.rows if row.start > header.start]
        if options.layout in BY_COLUMN and sniff.share_of_own_names(header, below) == 1:
            text = replace(text, header=b"")  # a basket of all items looks like it
        table = TextTable(text, text.names(header.cells))
    if len(table.names) > MOST_COLUMNS:
        raise LimitError(
            f"{table.text.file.label} has {len(table.names):,} columns, and the limit is "
            f"{MOST_COLUMNS:,}. Write it with one item a row."
        )
    return table


def open_tables(
    tables: list[TextTable], label: str, workspace: Workspace, reading: Reading
) -> Table:
    """One table of files whose columns are matched by name."""
    options, first = workspace.options, tables[0]
    in_path = [n for n in first.text.file.partitions if not matching_columns(n, first.names)]
    for table in () if options.item else tables[1:]:
        for name in filter(None, table.names):
            find_column(name, first.names, first.text.file.label)

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        readers = [_Reader(table, names, repeating, options, reading) for table in tables]

        def batches() -> Iterator[pa.RecordBatch]:
            for table, reader in zip(tables, readers, strict=True):
                blocks = table.text.blocks(reading, 2)  # a table's rows hold few items
                if table.has_totals:
                    blocks = without_total(blocks, table.text, table.names, options, reading)
                yield from threaded_map(reader.parse, blocks, workspace.threads)

        return BatchStream(pa.schema(dict.fromkeys(names, pa.string())), batches())

    kind = f" with {'no' if options.header == 'no' else 'a'} header"
    return Table(label, kind, first.names + in_path, select, from_text=True)


class _Reader:
    """Turns blocks of one file into batches of the chosen columns."""

    def __init__(
        self,
        table: TextTable,
        names: list[str],
        coded: list[str],
        options: Options,
        reading: Reading,
    ) -> None:
        self._text, self._width, self._reading = table.text, len(table.names), reading
        file = table.text.file
        first = {name: at for at, name in reversed(list(enumerate(table.names)))}
        self._positions: dict[str, int | None] = {}  # None for a column from the file's path
        for name in names:
            if name in first:
                self._positions[name] = first[name]
            elif name in file.partitions and not matching_columns(name, table.names):
                self._positions[name] = None
            else:
                self._positions[name] = first[find_column(name, table.names, file.label)]
        self._types = {
            position: CODED_TEXT if name in coded else pa.string()
            for name, position in self._positions.items()
            if position is not None
        }
        self._spaces = set(_SPACES) - {ord(table.text.delimiter)} | {ord(" ")}
        self._least = max(self._types, default=0) + 1
        # Where columns name the items, a value with no name above it would be an item lost.
        unnamed = {at for at, name in enumerate(table.names) if at and not (name or options.item)}
        self._unnamed = unnamed and unnamed - ignored_positions(table.names, options, file.label)
        self._types = self._types | dict.fromkeys(self._unnamed, pa.string()) or {0: pa.string()}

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
        partitions, rows = text.file.partitions, len(parsed[0])
        columns = [
            constant(partitions[name], pa.string(), rows) if at is None else cells[at]
            for name, at in self._positions.items()
        ]
        batch = pa.RecordBatch.from_arrays(columns, list(self._positions))
        if all(column.null_count for column in cells.values()):  # there may be blank rows
            unused = dict.fromkeys(set(range(self._width)) - cells.keys(), pa.string())
            others = map(clean_text, text.parse(data, self._width, unused)) if unused else ()
            batch = batch.filter(reduce(pc.or_, (c.is_valid() for c in (*cells.values(), *others))))
            self._reading.skip("blank", rows - len(batch))
        return batch

    def _evened(self, block: Block) -> bytes:
        """The block with all rows as wide as the header, where that loses and invents nothing."""
        text, width = self._text, self._width
        even = io.StringIO()
        writer = csv.writer(even, delimiter=text.delimiter, lineterminator="\n")
        for cells, start, _ in records_of(block.data.decode(), text.delimiter):
            if any(cells[width:]) or (len(cells) < self._least and any(cells)):
                place = text.file.place(block.start, block.data.count(b"\n", 0, start))
                raise InputError(
                    f"{place}, {', '.join(cells)[:60]!r}, has {len(cells)} cell(s) where the table "
                    f"has {width}. Quote cells that contain the delimiter, keep the delimiters of "
                    "empty cells, and remove lines that are no data. If each further cell is an "
                    "item, pass --layout baskets in place of the item column."
                )
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
        return even.getvalue().encode()
