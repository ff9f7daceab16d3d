"""CSV and its kin. Every cell is read as text, so that `007` and `1.10` stay what they are."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError, LimitError
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import constant, threaded_map
from sqlmine.sources.formats import sniff
from sqlmine.sources.formats.ragged import parse_baskets
from sqlmine.sources.formats.records import CODED_TEXT, Delimited, records_of
from sqlmine.sources.formats.text import Block, TextFile
from sqlmine.sources.items import clean_text, texts
from sqlmine.sources.limits import MOST_COLUMNS
from sqlmine.sources.roles import find_column, named_columns, normalize_name
from sqlmine.sources.table import BatchStream, Table, basket_schema, basket_table

_SPACES = b' \t\v\f\x1c\x1d\x1e\x1f"'  # and quotes, which may hold any
_TOTAL = re.compile(r"(?i)(grand |sub-? ?)?totals?:?|sum|summe|gesamt(summe|ergebnis)?")
_NUMBER = re.compile(r"[-+($€£ ]*\d[\d.,' ]*[%)$€£]?")


def open_delimited(
    files: list[TextFile], label: str, options: Options, workspace: Workspace, usual: str | None
) -> Table:
    if named_columns(options) or options.layout in ("long", "wide"):
        if options.layout == "baskets" and not options.item:
            raise InputError(
                "With --layout baskets a text file has no columns. Drop the options that name one."
            )
        tables = [_with_header(file, options, usual) for file in files]
        return open_tables(tables, label, options, workspace)
    parts: list[Delimited] = []
    for file in files:
        sampled = sniff.sample(file, options, usual)
        if not options.layout and not parts:
            sniff.require_ragged(sampled, file)
            workspace.progress.note(f"The lines of {label} differ in length: each is a basket.")
        parts.append(Delimited(file, sampled.delimiter, sniff.first_basket(sampled, file)))

    def batches() -> Iterator[pa.RecordBatch]:
        for part in parts:
            blocks = (block.data for block in _without_totals(part, None, workspace))
            yield from threaded_map(partial(parse_baskets, part), blocks, workspace.threads)

    return basket_table(label, BatchStream(basket_schema(pa.string()), batches()), from_text=True)


@dataclass(frozen=True)
class TextTable:
    text: Delimited
    names: list[str]
    header: bytes = b""  # as the file has it, to know it again where files were joined


def _with_header(file: TextFile, options: Options, usual: str | None) -> TextTable:
    sampled = sniff.sample(file, options, usual)
    header = sniff.header_of(sampled, file, options)
    if len(header.cells) > MOST_COLUMNS:
        raise LimitError(
            f"{file.label} has {len(header.cells):,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Write it with one item a row."
        )
    names = [name or "" for name in clean_text(texts(header.cells)).to_pylist()]
    line = file.head.encode()[header.start : header.end] if len(header.filled) > 1 else b""
    return TextTable(Delimited(file, sampled.delimiter, header.end), names, line)


def open_tables(
    tables: list[TextTable], label: str, options: Options, workspace: Workspace
) -> Table:
    first = tables[0]
    own = set(map(normalize_name, first.names))
    all_names = first.names + [
        n for n in first.text.file.partitions if normalize_name(n) not in own
    ]
    wide = options.layout == "wide"
    for table in tables if wide else ():
        for name in filter(None, table.names):
            find_column(name, first.names, first.text.file.label)

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        readers = [_Reader(table, names, repeating, wide) for table in tables]

        def batches() -> Iterator[pa.RecordBatch]:
            for reader in readers:
                text = reader.table.text
                item = reader.position(options.item) if options.item else -1
                blocks = _without_totals(text, item, workspace)
                yield from threaded_map(reader.parse, blocks, workspace.threads)

        return BatchStream(pa.schema(dict.fromkeys(names, pa.string())), batches())

    return Table(label, all_names, select, from_text=True)


class _Reader:
    """Turns blocks of one file into batches of the chosen columns."""

    def __init__(
        self, table: TextTable, names: list[str], repeating: list[str], wide: bool
    ) -> None:
        self.table = table
        self._names = names
        self._first = {name: i for i, name in reversed(list(enumerate(table.names)))}
        self._positions = {name: self.position(name) for name in names}
        self._types = {
            position: CODED_TEXT if name in repeating else pa.string()
            for name, position in self._positions.items()
            if position >= 0
        }
        self._spaces = set(_SPACES) - {ord(table.text.delimiter)} | {ord(" ")}
        self._least = max(self._types, default=0) + 1
        # In a wide table, a value with no name above it would be an item lost.
        self._unnamed = [i for i, name in enumerate(table.names) if wide and i and not name]
        self._types = self._types | dict.fromkeys(self._unnamed, pa.string()) or {0: pa.string()}

    def position(self, name: str) -> int:
        """-1 for a column that comes from the file's path."""
        if name in self._first:
            return self._first[name]
        names, file = self.table.names, self.table.text.file
        if name in file.partitions and normalize_name(name) not in map(normalize_name, names):
            return -1
        return self._first[find_column(name, names, file.label)]

    def parse(self, block: Block) -> pa.RecordBatch:
        text, width, header = self.table.text, len(self.table.names), self.table.header
        if header and header in block.data:
            block = block._replace(data=(b"\n" + block.data).replace(b"\n" + header, b"\n\n")[1:])
        # Text that needs cleaning is read as dictionaries, so that each name is cleaned once.
        is_clean = block.data.isascii() and not any(space in block.data for space in self._spaces)
        types = dict.fromkeys(self._types, pa.string()) if is_clean else self._types
        try:
            parsed = text.parse(block.data, width, types)
        except pa.ArrowInvalid:
            parsed = text.parse(self._evened(block), width, types)
        cells = dict(zip(types, parsed if is_clean else map(clean_text, parsed), strict=True))
        for position in self._unnamed:
            if len(stray := cells[position].drop_null()):
                raise InputError(
                    f"Column {position + 1} of {text.file.label} has no name but holds "
                    f"{stray[0].as_py()[:60]!r}. Name it, or remove the lines above the header."
                )
        partitions, rows = text.file.partitions, len(parsed[0])
        columns = [
            cells[position] if position >= 0 else constant(partitions[name], pa.string(), rows)
            for name, position in self._positions.items()
        ]
        batch = pa.RecordBatch.from_arrays(columns, self._names)
        if all(column.null_count for column in cells.values()):  # there may be blank rows
            return batch.filter(reduce(pc.or_, (column.is_valid() for column in cells.values())))
        return batch

    def _evened(self, block: Block) -> bytes:
        """The block with all rows as wide as the header, where that loses and invents nothing."""
        text, width = self.table.text, len(self.table.names)
        even = io.StringIO()
        writer = csv.writer(even, delimiter=text.delimiter, lineterminator="\n")
        writer.writerow([""] * width)
        for cells, start, _ in records_of(block.data.decode(), text.delimiter):
            if any(cells[width:]) or (len(cells) < self._least and any(cells)):
                place = text.file.place(block.start, block.data.count(b"\n", 0, start))
                raise InputError(
                    f"{place}, {text.delimiter.join(cells)[:60]!r}, has {len(cells)} cell(s) "
                    f"where the header has {width}. Quote cells that contain "
                    f"{text.delimiter!r}, keep the delimiters of empty cells, and remove lines "
                    "that are no data."
                )
            if any(cells):
                writer.writerow(cells[:width] + [""] * (width - len(cells)))
        return even.getvalue().encode()


def _without_totals(text: Delimited, item: int | None, workspace: Workspace) -> Iterator[Block]:
    """`item` is the position of the item column, and None if all cells are items."""
    last = None
    for block in text.blocks(1 if item is None else 2):  # a table's rows hold fewer items
        if last:
            yield last
        last = block
    if not last:
        return
    above, _, line = last.data.rstrip(b" \t\n" + text.delimiter.encode()).rpartition(b"\n")
    row = next(records_of(line.decode(), text.delimiter), None)
    label, *sums = (row.filled if row and not line.count(b'"') % 2 else []) or [""]
    # A real item or key called Total would also occur on other lines, or beside other words.
    is_totals = _TOTAL.fullmatch(label) and all(map(_NUMBER.fullmatch, sums))
    if row and is_totals and row.cells.index(label) != item and (sums or item is not None):
        cell = rf'(?m)(^|{re.escape(text.delimiter)})[ "]*{re.escape(label)}[ "]*'
        if not re.search(rf"{cell}($|{re.escape(text.delimiter)})".encode(), above):
            workspace.progress.note(f"The {label!r} row that ends {text.file.label} is left out.")
            last = last._replace(data=above + b"\n")
    if last.data.strip():
        yield last
