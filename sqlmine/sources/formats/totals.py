"""The row of totals that people put below a table."""

import re
from collections.abc import Iterator

from sqlmine.engines import literal, quote
from sqlmine.options import Options
from sqlmine.sources.advice import Unclear
from sqlmine.sources.formats.records import Delimited, records_of
from sqlmine.sources.formats.text import Block
from sqlmine.sources.roles import matching_columns
from sqlmine.sources.source import Reading

_TOTAL = re.compile(r"(?i)(grand |sub-? ?)?totals?:?|sum|summe|gesamt(summe|ergebnis)?")
_NUMBER = re.compile(r"[-+($€£ ]*\d[\d.,' ]*[%)$€£]?")


def without_total(
    blocks: Iterator[Block], text: Delimited, names: list[str], options: Options, reading: Reading
) -> Iterator[Block]:
    """The blocks without a last row of totals that has no item. One with items is refused."""
    if not (last := next(blocks, None)):
        return
    for block in blocks:
        yield last
        last = block
    data = last.data.rstrip(b" \t\n" + text.delimiter.encode())
    above, newline, line = data.rpartition(b"\n")
    rows = list(records_of(above[-10_000:].decode(errors="ignore"), text.delimiter))
    row = next(records_of(line.decode(), text.delimiter), None)
    label, *sums = (row.filled if row and not line.count(b'"') % 2 else []) or [""]
    # A real item or key called Total would also occur on other lines, or beside other words.
    is_total = _TOTAL.fullmatch(label) and all(map(_NUMBER.fullmatch, sums))
    is_settled = re.search(rf"(?i)\btrue\b|{re.escape(literal(label))}", options.where or "")
    if row and is_total and not is_settled and not any(label in each.cells for each in rows):
        cells = dict(zip(names, row.cells, strict=False))
        item = options.item and cells.get(next(iter(matching_columns(options.item, names)), ""), "")
        before = next((each.cells for each in reversed(rows) if any(each.cells)), row.cells)
        kinds = [[bool(_NUMBER.fullmatch(c)) for c in each if c] for each in (before, row.cells)]
        if item == "":
            reading.skip("total")
            last = last._replace(data=above + newline)
        elif item != label and (kinds[0] != kinds[1] if item else sums):
            condition = f"{quote(names[row.cells.index(label)])} IS DISTINCT FROM {literal(label)}"
            raise Unclear(
                f"The last row of {text.file.label}, {label!r}, could be a total or data. "
                "If it is data, pass --where 'true'. To leave it out, pass:",
                where=f"({options.where}) AND {condition}" if options.where else condition,
            )
    if last.data:
        yield last
