"""Arrow rows on stdout as an aligned table, CSV or JSON."""

import io
import json
import math
import sys
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from itertools import accumulate
from typing import Any

import pyarrow as pa
lazy from rich.cells import cell_len

from sqlmine.cli.terminal import escape_control_chars
from sqlmine.runtime.text import unpadded
lazy from sqlmine.runtime.spreadsheet import csv_header, csv_lines

type Printable = pa.Table | pa.RecordBatchReader

_PAGE_ROWS = 2000
_WIDEST_PADDING = 100  # a longer cell is shown whole, but does not widen the other rows


def print_rows(rows: Printable, format: str = "table") -> None:
    """A reader is printed in bounded memory."""
    {"table": print_table, "csv": _print_csv, "json": _print_json_rows}[format](rows)


def print_json(value: Any) -> None:
    print(json.dumps(_plain(value), indent=2))


def print_table(
    rows: Printable,
    indent: str = "",
    list_width: float = math.inf,
    headings: Mapping[str, str] = frozendict(),
) -> None:
    """A list wider than `list_width` ends with the number of items that were left out."""
    names = rows.schema.names
    numeric = [
        pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in rows.schema.types
    ]
    lines, widths = [[escape_control_chars(headings.get(n, n)) for n in names]], [0] * len(names)

    def flush() -> None:
        for position, column in enumerate(zip(*lines, strict=True)):
            widths[position] = min(max(widths[position], *map(width, column)), _WIDEST_PADDING)
        for line in lines:
            print(indent + "  ".join(map(_pad, line, widths, numeric)).rstrip())
        lines.clear()

    for page in _pages(rows):
        columns = [
            [_cell(value, name, list_width) for value in unpadded(column).to_pylist()]
            for name, column in zip(names, page.columns, strict=True)
        ]
        lines.extend(map(list, zip(*columns, strict=True)))
        if len(lines) >= _PAGE_ROWS:
            flush()
    flush()


def width(text: str) -> int:
    """The number of terminal cells that `text` takes."""
    return len(text) if text.isascii() else cell_len(text)


def set_text(items: list[Any], most_cells: float) -> str:
    """Items between braces. Past `most_cells`, the number of the others stands for them."""
    members = [_member(item) for item in items]
    ends = accumulate(width(member) + 2 for member in members)
    shown = max(1, sum(end <= most_cells for end in ends))
    if len(members) > shown + 1:
        members[shown:] = [f"... {len(members) - shown} more"]
    return "{" + ", ".join(members) + "}"


def _pad(text: str, cells: int, right: bool) -> str:
    padding = " " * (cells - width(text))
    return padding + text if right else text + padding


def _cell(value: Any, column: str, list_width: float) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, list):
        return set_text(value, list_width)
    if isinstance(value, float):
        return _measure(value, column)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return escape_control_chars(str(value))


def _member(item: Any) -> str:
    text = escape_control_chars(str(item))
    unclear = not text or text != text.strip() or any(mark in text for mark in ',{}"')
    return '"' + text.replace('"', '""') + '"' if unclear else text


def _measure(value: float, column: str) -> str:
    if column.endswith(("support", "confidence")):
        return f"{value:.2%}" if abs(value) >= 0.001 or not value else f"{value * 100:.2g}%"
    if column.startswith("estimated"):
        return f"{value:,.0f}" if value < 1e15 else f"{value:.2g}"
    return f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


def _print_csv(rows: Printable) -> None:
    sys.stdout.flush()
    sink = data_sink()
    sink.write(csv_header(rows.schema))
    sink.writelines(map(csv_lines, _pages(rows)))


def data_sink() -> Any:
    """Stdout for UTF-8 bytes: exact in a pipe or a file, and harmless on a terminal."""
    return _Screen() if sys.stdout.isatty() else sys.stdout.buffer


class _Screen(io.RawIOBase):
    def write(self, data: Any) -> int:
        lines = bytes(data).decode(errors="backslashreplace").split("\n")
        sys.stdout.write("\n".join(map(escape_control_chars, lines)))
        return len(data)


def _print_json_rows(rows: Printable) -> None:
    separator = "\n"
    print("[", end="")
    for page in _pages(rows):
        columns = list(map(unpadded, page.columns))
        for row in pa.record_batch(columns, page.schema.names).to_pylist():
            print(separator + json.dumps(_plain(row)), end="")
            separator = ",\n"
    print("\n]")


def _plain(value: Any) -> Any:
    """What strict JSON can hold. Infinity is spelt as PostgreSQL's to_json spells it."""
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(Decimal(value))
    if isinstance(value, datetime):
        return value.isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


def _pages(rows: Printable) -> Iterator[pa.RecordBatch]:
    for batch in rows.to_batches() if isinstance(rows, pa.Table) else rows:
        for start in range(0, batch.num_rows, _PAGE_ROWS):
            yield batch.slice(start, _PAGE_ROWS)
