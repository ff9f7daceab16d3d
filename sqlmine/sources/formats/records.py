"""Delimited text in blocks of whole records, with its quoting checked.

Arrow's parser forgives an unclosed quote by fusing rows, so nothing reaches it unchecked.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv as arrow_csv

from sqlmine.errors import InputError
from sqlmine.sources.formats.text import Block, TextFile, matches, replaced
from sqlmine.sources.limits import LONGEST_LINE

CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


class Record(NamedTuple):
    cells: list[str]  # trimmed
    start: int  # in bytes
    end: int

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def records_of(text: str, delimiter: str) -> Iterator[Record]:
    """One at a time in Python: for looking at samples and for mending irregular blocks."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))
    start = end = 0

    def lines() -> Iterator[str]:
        nonlocal end
        for line in io.StringIO(text, newline="\n"):
            end += len(line.encode())
            yield line

    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        yield Record([cell.strip() for cell in cells], start, end)
        start = end


@dataclass(frozen=True)
class Delimited:
    file: TextFile
    delimiter: str
    start: int = 0  # of the data, past any title and header

    def blocks(self, scale: int = 1) -> Iterator[Block]:
        """Each ends with a record. None is blank, and no quoted cell has spaces before it."""
        held = b""
        for data, start in self.file.blocks(scale):
            skipped = min(max(self.start - start, 0), len(data))
            data, start = held + data[skipped:], start + skipped - len(held)
            held = b""
            if b'"' in data and not matches(data, rf"\A(?:{self._cell('')}{self._end})*\z"):
                whole = self._whole_records(data, start)
                data, held = self._tightened(data[:whole]), data[whole:]
            if data.strip(b" \t\n" + self.delimiter.encode()):
                yield Block(data, start)
            if len(held) > LONGEST_LINE:
                break
        if held:
            raise self._bad_quote(start + whole, "opens a quote that is never closed")

    def parse(self, data: bytes, width: int, types: dict[int, pa.DataType]) -> list[pa.Array]:
        """The cells at these positions, NULL if empty. Raises unless all rows are `width` wide."""
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=False,
                block_size=len(data) + 1,
                column_names=list(map(str, range(width))),
            ),
            arrow_csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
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
    def _end(self) -> str:
        return rf"[\x{ord(self.delimiter):02x}\n]"

    def _cell(self, lead: str) -> str:
        other = "[^" + self._end[1:-1]
        spaces = "" if self.delimiter == " " else " *"
        return rf'(?:{lead}{_QUOTED}{spaces}|{spaces}(?:{other} "]{other}]*)?)'

    def _whole_records(self, data: bytes, start: int) -> int:
        cell = self._cell(" *")
        if matches(data, rf"\A(?:{cell}{self._end})*\z"):
            return len(data)
        record = rf"(?:{cell}\x{ord(self.delimiter):02x})*{cell}\n"
        rest = replaced(data, rf"(?s)\A(?:{record})*(.*)", r"\1")
        whole = len(data) - len(rest)
        if not matches(rest, rf'\A(?:{cell}{self._end})* *"(?:[^"]|"")*\z'):
            raise self._bad_quote(start + whole, "has a quote that does not enclose a whole cell")
        return whole

    def _tightened(self, data: bytes) -> bytes:
        if self.delimiter == " " or b' "' not in data:
            return data
        return re.sub(rf"(^|{self._end}) *({_QUOTED})".encode(), rb"\1\2", data)

    def _bad_quote(self, position: int, fault: str) -> InputError:
        return InputError(
            f"{self.file.place(position)} {fault}. Put the whole cell in quotes and double those "
            'inside it, as in "12"" pizza", or check --delimiter.'
        )
