"""Delimited text in blocks of whole records, with its quoting checked.

Arrow's parser forgives an unclosed quote by fusing rows, so nothing reaches it unchecked.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv as arrow_csv

from sqlmine.errors import InputError
from sqlmine.runtime.text import texts
from sqlmine.sources.advice import preview_of
from sqlmine.sources.formats.text import STAND_IN, Block, TextFile, matches, replaced
from sqlmine.sources.items import clean_text
from sqlmine.sources.limits import LONGEST_LINE
from sqlmine.sources.source import Reading

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
SAMPLE_RECORDS = 1000
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


class Record(NamedTuple):
    cells: list[str]  # trimmed
    start: int  # in lines
    end: int

    @property
    def names(self) -> list[str]:
        return [name or "" for name in clean_text(texts(self.cells)).to_pylist()]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Delimited:
    """The part of a delimited file that holds data."""

    file: TextFile
    delimiter: str
    header: bytes = b""  # as the file has it, to know it again where files were joined

    def records(self, text: str) -> Iterator[Record]:
        """The records, parsed in Python: for samples, and for mending irregular blocks."""
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
        lines, start = io.StringIO(text, newline="\n"), 0
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        for cells in reader:
            if self.file.long_delimiter:
                cells = [cell.replace(STAND_IN, self.file.long_delimiter) for cell in cells]
            yield Record([cell.strip() for cell in cells], start, start := reader.line_num)

    def sample(self) -> Sample:
        return Sample(self, list(itertools.islice(self.records(self.file.head), SAMPLE_RECORDS)))

    def blocks(self, reading: Reading, scale: int = 1) -> Iterator[Block]:
        """Blocks that end with a record, and whose quoted cells are as Arrow expects them."""
        held, regular = b"", rf"\A(?:{self._cell('')}{self.end})*\z"
        for data, start in self.file.blocks(scale):
            data, start, held = held + data, start - len(held), b""
            if b'"' in data and (self.file.long_delimiter or not matches(data, regular)):
                whole = self._whole_records(data, start)
                data, held = self._tightened(data[:whole]), data[whole:]
            if self.header and self.header in data:  # a blank line keeps the numbers of the others
                data, repeats = re.subn(b"(?m)^" + re.escape(self.header), b"\n", data)
                reading.skip("repeated header", repeats)
                reading.skip("blank", -repeats)
            if data:
                yield Block(data, start)
            if len(held) > LONGEST_LINE:
                break
        if held:
            raise self._bad_quote(start + whole, "opens a quote that is never closed")

    def parse(
        self, data: bytes, width: int, types: dict[int, pa.DataType], *, keep_blank: bool = True
    ) -> list[pa.Array]:
        """The cells at these positions, NULL if empty. Raises unless all rows are `width` wide."""
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=list(map(str, range(width))),
            ),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter, newlines_in_values=True, ignore_empty_lines=not keep_blank
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
                column_types={str(position): kind for position, kind in types.items()},
                include_columns=list(map(str, types)),
            ),
        )
        return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]

    @property
    def end(self) -> str:
        """A pattern for what ends a cell."""
        return rf"[\x{ord(self.delimiter):02x}\n]"

    def _cell(self, lead: str) -> str:
        other = "[^" + self.end[1:-1]
        spaces = "" if self.delimiter == " " else " *"
        return rf'(?:{lead}{_QUOTED}{spaces}|{spaces}(?:{other} "]{other}]*)?)'

    def _whole_records(self, data: bytes, start: int) -> int:
        cell = self._cell(" *")
        if matches(data, rf"\A(?:{cell}{self.end})*\z"):
            return len(data)
        record = rf"(?:{cell}\x{ord(self.delimiter):02x})*{cell}\n"
        rest = replaced(data, rf"(?s)\A(?:{record})*(.*)", r"\1")
        whole = len(data) - len(rest)
        if not matches(rest, rf'\A(?:{cell}{self.end})* *"(?:[^"]|"")*\z'):
            raise self._bad_quote(start + whole, "has a quote that does not enclose a whole cell")
        return whole

    def _tightened(self, data: bytes) -> bytes:
        """Without spaces before quotes, and with a long delimiter back where it was quoted."""
        opening = rf"(^|{self.end}){'' if self.delimiter == ' ' else ' *'}({_QUOTED})".encode()
        if long := self.file.long_delimiter:
            marks = STAND_IN.encode(), long.encode()
            return re.sub(opening, lambda cell: cell[1] + cell[2].replace(*marks), data)
        return re.sub(opening, rb"\1\2", data) if b' "' in data else data

    def _bad_quote(self, position: int, fault: str) -> InputError:
        return InputError(
            f"{self.file.place(position)} {fault}. Put the whole cell in quotes and double those "
            'inside it, as in "12"" pizza", or check --delimiter.'
        )


@dataclass(frozen=True)
class Sample:
    """The first records of a file, blank ones too."""

    text: Delimited
    records: list[Record]

    @property
    def rows(self) -> list[Record]:
        return [record for record in self.records if any(record.cells)]

    @property
    def preview(self) -> str:
        return preview_of([row.cells for row in self.rows])

    def cells_below(self, header: Record | None) -> list[list[str]]:
        return [row.cells for row in self.rows if not header or row.start > header.start]

    def text_below(self, header: Record | None, reading: Reading) -> Delimited:
        """The data under this header, or all of it. The rows above the header are counted."""
        if not header:
            return self.text
        for record in self.records[: self.records.index(header)]:
            reading.skip("title" if any(record.cells) else "blank")
        file, lines = self.text.file, slice(header.start, header.end)
        line = "\n".join([*file.head.split("\n", header.end)[lines], ""]) * bool(header.filled[1:])
        return Delimited(file.after(header.end), self.text.delimiter, line.encode())
