"""Excel workbooks. A sheet is streamed into a CSV file, and then read like any other."""

import csv
import datetime
import itertools
import re
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pyarrow as pa
import pyarrow.compute as pc
lazy from openpyxl.reader.excel import ExcelReader
lazy from openpyxl.utils import coordinate_to_tuple
lazy from openpyxl.utils.escape import unescape

from sqlmine.errors import InputError, SqlmineError, did_you_mean
from sqlmine.options import Options
from sqlmine.runtime.arrays import decoded
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.delimited import open_delimited
from sqlmine.sources.formats.headers import named_header
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.formats.records import Record
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.roles import named_columns
from sqlmine.sources.source import Reading
from sqlmine.sources.table import Table

_SAMPLE_ROWS = 200
_DAMAGED = (
    BadZipFile,
    LookupError,
    OSError,
    SyntaxError,
    ValueError,
    TypeError,
    EOFError,
    zlib.error,
)
_UNCOMPUTED = "\ue000"  # a private character, in place of a formula whose value was not saved
_NO_FILL = b"<fill><patternFill/></fill>"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_NO_VALUE = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>|</c>)'
)


def open_excel(files: Files, workspace: Workspace, reading: Reading) -> Table:
    options = replace(workspace.options, delimiter=",")
    workspace = workspace.with_options(options)
    sheets = [_as_csv(path, files, options, workspace) for path in files.paths]
    table = open_delimited(sheets, files.label, workspace, reading, None)

    def checked(column: pa.Array, name: str) -> pa.Array:
        cells = decoded(column.flatten() if pa.types.is_list(column.type) else column)
        if pc.any(pc.starts_with(cells, _UNCOMPUTED)).as_py():
            raise InputError(
                f"{files.label} has formulas whose values were not saved. Open it in a "
                "spreadsheet program and save it again."
            )
        return column

    return replace(table.mapped(checked), kind=table.kind.replace("text separated by ','", "sheet"))


def _as_csv(path: Path, files: Files, options: Options, workspace: Workspace) -> TextFile:
    label = files.label_of(path)
    if not find_spec("openpyxl"):
        raise InputError(f"To read {label}, run: pip install 'sqlmine[excel]'")
    text = TextFile(workspace.scratch.path("sheet.csv"), label, "utf-8", files.partitions(path))
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            reader = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
            read = reader.archive.read  # openpyxl fails on an empty fill, which Excel allows
            reader.archive.read = lambda name: re.sub(rb"<fill ?/>", _NO_FILL, read(name))
            reader.read()
            sheet = _chosen(reader.wb, files.sheet, label, options)
            _write(itertools.islice(_rows(sheet), options.skip_lines, None), text.path)
    except SqlmineError:
        raise
    except _DAMAGED as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(
            f"{label} is no xlsx workbook that can be read ({error}). Unpack it if it is an "
            "archive, or save it as xlsx without a password, or as CSV."
        ) from None
    return text


def _chosen(book: Any, name: str | None, label: str, options: Options) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise InputError(f"{label} has no sheet {name!r}.{did_you_mean(name, sheets)}")
        return sheets[name]
    wanted = [] if options.header == "no" else named_columns(options)

    def fit(sheet: Any) -> int:
        """From 0 if it is empty to 3 if it has the wanted columns. Notes have only one column."""
        sheet.reset_dimensions()  # some programs state too small a size, and rows would be lost
        first = itertools.islice(sheet.iter_rows(), _SAMPLE_ROWS)
        rows = [Record([_shown(cell).strip() for cell in row], 0, 0) for row in first]
        if not (rows := [row for row in rows if row.filled]):
            return 0
        has_columns = named_header(rows, wanted)[0] == len(wanted)
        return 2 + any(row.filled[1:] for row in rows) if has_columns else 1

    fits = {title: fit(sheet) for title, sheet in sheets.items()}
    best = [title for title in fits if fits[title] == max(fits.values())]
    if best[1:] and fits[best[0]] > 1:
        raise InputError(
            f"{label} has several sheets that could be meant: {', '.join(map(repr, best))}. "
            f"Name one, as in '{label}#{best[0]}'."
        )
    return sheets[best[0]]


def _rows(sheet: Any) -> Iterator[list[str]]:
    """The text of each row. A cell that was merged down a column stands in all its rows."""
    last_rows: dict[tuple[int, int], int] = {}  # of merged cells, by their first row and column
    uncomputed: set[tuple[int, int]] = set()
    with sheet._get_source() as xml:  # streaming, openpyxl tells of neither
        part = b""
        while more := xml.read(2**20):
            part = part[-10_000:] + more
            for corners in _MERGED.findall(part):
                first, last = (coordinate_to_tuple(corner.decode()) for corner in corners)
                last_rows[first] = last[0]
            if b"<f" in part:
                uncomputed.update(coordinate_to_tuple(r.decode()) for r in _NO_VALUE.findall(part))
    sheet.reset_dimensions()
    merged: dict[int, tuple[int, str]] = {}  # the last row and the text, by column
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = list(map(_shown, row))
        cells += [""] * (max(merged, default=0) - len(cells))
        for column in range(1, len(cells) + 1) if last_rows or uncomputed else ():
            if (number, column) in uncomputed:
                cells[column - 1] = _UNCOMPUTED
            if (number, column) in last_rows:
                merged[column] = last_rows[number, column], cells[column - 1]
            elif number <= merged.get(column, (0, ""))[0]:
                cells[column - 1] = merged[column][1]
        yield cells


def _write(rows: Iterator[list[str]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        width = 0
        for cells in rows:
            while cells and not cells[-1]:
                cells.pop()
            width = max(width, len(cells))
            writer.writerow(cells + [""] * (width - len(cells)))


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":  # an error such as #N/A is no value
        return ""
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is int and not cell.number_format.strip("0"):  # 7 shown as 007
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return unescape(value) if isinstance(value, str) and "_x" in value else str(value)
