"""Excel workbooks. A sheet is streamed into a CSV file, and then read like any other."""

import csv
import datetime
import itertools
import warnings
import zlib
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

lazy import openpyxl

from sqlmine.errors import InputError, SqlmineError, did_you_mean
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats import sniff
from sqlmine.sources.formats.delimited import open_delimited
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.roles import named_columns
from sqlmine.sources.table import Table

_SAMPLE_ROWS = 200
_DAMAGED = (BadZipFile, KeyError, OSError, SyntaxError, ValueError, EOFError, zlib.error)


def open_excel(files: Files, options: Options, workspace: Workspace) -> Table:
    options = replace(options, delimiter=",")
    sheets = [_as_csv(path, files, options, workspace) for path in files.paths]
    return open_delimited(sheets, files.label, options, workspace, None)


def _as_csv(path: Path, files: Files, options: Options, workspace: Workspace) -> TextFile:
    label = files.label_of(path)
    if not find_spec("openpyxl"):
        raise InputError(f"To read {label}, run: pip install 'sqlmine[excel]'")
    copy = TextFile(workspace.scratch.path("sheet.csv"), label, "utf-8", files.partitions(path))
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            _write(_chosen(book, files.sheet, copy, options), copy.path)
    except SqlmineError:
        raise
    except _DAMAGED as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(
            f"{label} is no xlsx workbook that can be read ({error}). Unpack it if it is an "
            "archive, or save it as xlsx without a password, or as CSV."
        ) from None
    return copy


def _chosen(book: Any, name: str | None, copy: TextFile, options: Options) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise InputError(f"{copy.label} has no sheet {name!r}.{did_you_mean(name, sheets)}")
        return sheets[name]
    filled, fitting, tabular = [], [], []
    for title, sheet in sheets.items():
        _write(sheet, copy.path, _SAMPLE_ROWS)
        if (sampled := sniff.sample(copy, options, None)).rows:
            filled.append(title)
            if sniff.holds_columns(sampled, named_columns(options)):
                fitting.append(title)
                if any(len(row.filled) > 1 for row in sampled.rows):
                    tabular.append(title)
    fitting = tabular or fitting  # a sheet of notes has one column
    if not filled:
        raise InputError(f"{copy.label} is empty, so there are no baskets. Check the source.")
    if len(fitting) > 1:
        raise InputError(
            f"{copy.label} has several sheets that could be meant: {', '.join(map(repr, fitting))}."
            f" Name one, as in '{copy.label}#{fitting[0]}'."
        )
    return sheets[(fitting or filled)[0]]


def _write(sheet: Any, path: Path, most: int | None = None) -> None:
    sheet.reset_dimensions()  # some programs state too small a size, and rows would be lost
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        width = 0
        for row in itertools.islice(sheet.iter_rows(), most):
            cells = list(map(_shown, row))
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
    return str(value)
