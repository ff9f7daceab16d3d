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
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from sqlmine.errors import InputError
from sqlmine.runtime.arrays import decoded
from sqlmine.runtime.text import texts
from sqlmine.sources.formats.text import STAND_IN, Block, TextFile, matches, replaced
from sqlmine.sources.items import clean_text
from sqlmine.sources.limits import LONGEST_LINE
from sqlmine.sources.source import Reading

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
    """The records, parsed in Python: for looking at samples and for mending irregular blocks."""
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
    """The part of a delimited file that holds data."""

    file: TextFile
    delimiter: str
    start: int = 0  # of the data, past any title and header
    header: bytes = b""  # as the file has it, to know it again where files were joined

    def blocks(self, reading: Reading, scale: int = 1) -> Iterator[Block]:
        """Blocks that end with a record, and in which no quoted cell has spaces before it."""
        held = b""
        for data, start in self.file.blocks(scale):
            skipped = min(max(self.start - start, 0), len(data))
            data, start = held + data[skipped:], start + skipped - len(held)
            held = b""
            if b'"' in data and not matches(data, rf"\A(?:{self._cell('')}{self._end})*\z"):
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

    def names(self, header: list[str]) -> list[str]:
        return [name or "" for name in clean_text(self._restored(texts(header))).to_pylist()]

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
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        is_altered = self.file.long_delimiter and b'"' in data and STAND_IN.encode() in data
        return list(map(self._restored, columns)) if is_altered else columns

    def _restored(self, cells: pa.Array) -> pa.Array:
        """The cells with a long delimiter back where it stood inside quotes."""
        return pc.replace_substring(decoded(cells), STAND_IN, self.file.long_delimiter or STAND_IN)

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
