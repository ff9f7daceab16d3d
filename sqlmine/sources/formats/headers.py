"""Which row of a delimited file names its columns. What stands above it is a title."""

import re
import statistics

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.advice import Unclear
from sqlmine.sources.formats.records import Record, Sample
from sqlmine.sources.item_columns import NO, NUMBER
from sqlmine.sources.roles import BY_COLUMN, matching_columns, named_columns, normalize_name

_TITLE_ROWS = 100


def named_header(rows: list[Record], wanted: list[str]) -> tuple[int, Record]:
    """The first row with the most of these names, and how many it has."""
    names = list(map(normalize_name, wanted))

    def score(row: Record) -> tuple[int, bool]:
        cells = set(map(normalize_name, row.cells)) if names else set()
        return sum(name in cells for name in names), len(row.filled) > 1

    best = max(rows[:_TITLE_ROWS], key=score, default=Record([], 0, 0))
    return score(best)[0], best


def header_of(sample: Sample, options: Options) -> Record:
    """The row with the columns that the options name, or else the first that is wide enough."""
    rows, wanted, label = sample.rows, named_columns(options), sample.text.file.label
    matched, header = named_header(rows, wanted)
    if not matched:
        # An index column has no name, so a header may have one cell fewer than the rows.
        widths = [len(row.filled) for row in rows]
        least = min(max(widths), max(2, statistics.median_high(widths) - 1))
        header = next(row for row in rows if len(row.filled) >= least)
    after = sample.records[sample.records.index(header) + 1 :]
    if sample.text.delimiter == "\t" and len(after) > 2 and _is_orange(*after[:2]):
        raise InputError(
            f"{label} is in Orange's format. Remove the two lines below its column names, and "
            "pass --ignore-column for each column that they mark as meta."
        )
    found = {name: matching_columns(name, header.cells) for name in wanted}
    positions = {name: header.cells.index(cells[0]) for name, cells in found.items() if cells}
    by_number = wanted and all(map(str.isdecimal, wanted))
    if options.header or not (
        (by_number and matched < len(wanted))
        or _is_data(header, [*positions.values()], sample.cells_below(header), options)
    ):
        return header
    numbers = {} if by_number else {name: str(at + 1) for name, at in positions.items()}
    raise Unclear(
        f"{label} seems to start with data, and not with column names. If it has names, pass "
        "--header yes. If not, its columns are named 1, 2, and so on:",
        header="no",
        basket=tuple(numbers.get(name, name) for name in options.basket),
        item=numbers.get(options.item or "", options.item),
    )


def _is_orange(types: Record, roles: Record) -> bool:
    kinds = {"d", "c", "s", "t", "discrete", "continuous", "string", "time", "basket"}
    known = all(cell in kinds or " " in cell for cell in types.cells)
    marks = set(roles.filled)
    return known and marks <= {"class", "meta", "ignore", "weight", "m", "i"} and "" in roles.cells


def _is_data(row: Record, named: list[int], below: list[list[str]], options: Options) -> bool:
    """Whether the cells that would be names are like the cells below them."""
    below = [cells for cells in below if cells != row.cells]
    positions = range(len(row.cells)) if options.layout in BY_COLUMN else named
    columns = [(row.cells[at], {cells[at] for cells in below if cells[at:]}) for at in positions]
    columns = [(name, cells - {""}) for name, cells in columns if name]
    if options.layout in BY_COLUMN:
        if 2 * share_of_own_names(row, below) >= 1:
            return False
    elif row.cells[:2] != ["0", "1"]:  # as pandas names columns
        for name, cells in columns:
            if cells and all(re.match(NUMBER, cell) for cell in (name, *cells)):
                return True
    return 2 * sum(name in cells for name, cells in columns) > len(columns)


def share_of_own_names(header: Record, below: list[list[str]]) -> float:
    """The share of the columns in which a cell says yes with the column's name, or else no."""
    pairs = {pair for cells in below for pair in zip(header.cells, cells, strict=False)}
    others = {name for name, cell in pairs if name != cell and not re.match(NO, cell.lower())}
    own = [name not in others and not re.match(NUMBER, name) for name in header.filled]
    return sum(own) / len(own)
