"""Rows that people add to a table and that are no data: units above it, and totals below it."""

import re
from collections.abc import Iterator

from sqlmine.engines import literal, quote
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.advice import Unclear
from sqlmine.sources.formats.records import Delimited
from sqlmine.sources.formats.text import Block
from sqlmine.sources.roles import matching_columns
from sqlmine.sources.source import Reading

_TOTAL = re.compile(r"(?i)(grand |sub-? ?)?totals?:?|sum|summe|gesamt(summe|ergebnis)?")
_NUMBER = re.compile(r"[-+($€£ ]*\d[\d.,' ]*[%)$€£]?")


def refuse_units(rows: list[list[str]], names: list[str], label: str, options: Options) -> None:
    """Refuses a first row of words above numbers, or of mere marks, whose cells never recur."""
    first = {at: cell for row in rows[:1] for at, cell in enumerate(row[: len(names)]) if cell}
    if len(rows) < 4 or any(map(_NUMBER.fullmatch, first.values())):
        return
    below = {at: {row[at] for row in rows[1:] if row[at:]} - {""} for at in first}
    above_numbers = any(cells and all(map(_NUMBER.fullmatch, cells)) for cells in below.values())
    is_odd = above_numbers or not re.search(r"\w", "".join(first.values()))
    if first and is_odd and all(cell not in below[at] for at, cell in first.items()):
        _ask(f"The first row of {label} could hold units", names, rows[0], options)


def without_total(
    blocks: Iterator[Block], text: Delimited, names: list[str], options: Options, reading: Reading
) -> Iterator[Block]:
    """The blocks without a last row of totals that has no item. One with items is refused."""
    if not (last := next(blocks, None)):
        return
    for block in blocks:
        yield last
        last = block
    above, newline, line = last.data.rstrip(b" \t\n" + text.delimiter.encode()).rpartition(b"\n")
    rows = [row.cells for row in text.records(above[-10_000:].decode(errors="ignore"))]
    row = next(text.records(line.decode()), None)
    label, *sums = (row.filled if row and not line.count(b'"') % 2 else []) or [""]
    # A real item or key called Total would also occur on other lines, or beside other words.
    is_total = _TOTAL.fullmatch(label) and all(map(_NUMBER.fullmatch, sums))
    if row and is_total and not any(label in cells for cells in rows):
        cells = dict(zip(names, row.cells, strict=False))
        item = options.item and cells.get(next(iter(matching_columns(options.item, names)), ""), "")
        before = next(filter(any, reversed(rows)), row.cells)
        kinds = [[bool(_NUMBER.fullmatch(c)) for c in each if c] for each in (before, row.cells)]
        if item == "" and not _is_settled(label, options):
            reading.skip("total")
            last = last._replace(data=above + newline)
        elif item != label and (kinds[0] != kinds[1] if item else sums):
            _ask(f"The last row of {text.file.label} could be a total", names, row.cells, options)
    if last.data:
        yield last


def _is_settled(cell: str, options: Options) -> bool:
    return bool(re.search(rf"(?i)\btrue\b|{re.escape(literal(cell))}", options.where or ""))


def _ask(doubt: str, names: list[str], cells: list[str], options: Options) -> None:
    """Refuses a row, unless --where says what to do with it."""
    at, cell = next((at, cell) for at, cell in enumerate(cells) if cell)
    if _is_settled(cell, options):
        return
    cause = f"{doubt}, since it starts with {cell[:60]!r}. If it is data, pass --where 'true'."
    if not any(names[at : at + 1]):  # no condition can name its column
        raise InputError(f"{cause} If not, remove it.")
    earlier = [f"{quote(name)} IS NOT NULL" for name in names[:at][:2] if name]
    other = " OR ".join([*earlier, f"{quote(names[at])} IS DISTINCT FROM {literal(cell)}"])
    where = f"CASE WHEN {other} THEN {options.where} END" if options.where else other
    raise Unclear(f"{cause} To leave it out, pass:", where=where)
