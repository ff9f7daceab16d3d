"""What the first lines of a text file say of its format, delimiter and header.

Each answer rests on evidence, such as a line that holds the columns which the options name.
Without evidence the user is asked.
"""

import itertools
import re
import statistics
from collections import Counter
from dataclasses import dataclass, replace

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.advice import Unclear, preview_of
from sqlmine.sources.formats.records import Delimited, Record, records_of
from sqlmine.sources.formats.text import STAND_IN, TextFile
from sqlmine.sources.item_columns import NO, NUMBER
from sqlmine.sources.list_cells import BRACKETED
from sqlmine.sources.roles import BY_COLUMN, matching_columns, named_columns, normalize_name
from sqlmine.sources.source import Reading

_DELIMITERS = (",", ";", "\t", "|", "::")
_SPELLED = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
SAMPLE_RECORDS = 1000
_TITLE_RECORDS = 100


@dataclass(frozen=True)
class Sample:
    """The first records of a file, blank ones too, under one delimiter."""

    text: Delimited
    records: list[Record]

    @property
    def rows(self) -> list[Record]:
        return [record for record in self.records if any(record.cells)]

    @property
    def preview(self) -> str:
        return preview_of([row.cells for row in self.rows])

    def below(self, header: Record | None, reading: Reading) -> Delimited:
        """The data under this header, or all of it. The rows above the header are counted."""
        if not header:
            return replace(self.text, start=self.records[0].start if self.records else 0)
        for record in self.records[: self.records.index(header)]:
            reading.skip("title" if any(record.cells) else "blank")
        line = self.text.file.head.encode()[header.start : header.end]
        return replace(self.text, start=header.end, header=line if header.filled[1:] else b"")


def has_columns(options: Options) -> bool:
    return bool(named_columns(options)) or options.layout in ("long", *BY_COLUMN)


def text_format(file: TextFile, by_suffix: str, options: Options) -> str:
    if by_suffix in ("jsonl", "arff"):
        return by_suffix
    head, is_open = file.head, by_suffix in ("text", "fimi")
    if is_open and re.search(r"(?ims)^[ \t]*@relation.*^[ \t]*@attribute\s", head):
        return "arff"
    lines = re.findall(r"(?m)^[ \t]*([^@#%\s].*)", head)[:SAMPLE_RECORDS] or head.split("\n")
    lines = list(map(str.rstrip, lines))
    if is_open and re.match(r'\{\s*".*":|\[[ \t]*["\d\]][^\']*\]$', lines[0]):
        return "jsonl"
    if has_columns(options) or options.item_separator or set(options.ignore_column) - {"none"}:
        return "csv"
    if options.delimiter:
        return "fimi" if _given_delimiter(options) == " " else "csv"
    if all(re.match(BRACKETED, line) and not re.search(r"[])}]\W*[\[({]", line) for line in lines):
        return "lists"
    spaced = [line for line in lines if re.search(r"\S\s+\S", line)]
    utilities = r"\d+( \d+)*(:[-\d.]+:[-\d. ]+(:\d+)?|\|\d+)|.* -1 -2"
    if spaced and all(re.fullmatch(utilities, line) for line in lines):
        raise InputError(
            f"{file.label} holds SPMF utilities, times or sequences, not plain baskets. "
            f"Keep only the items, one basket a line.{preview_of([[line] for line in lines])}"
        )
    if not is_open:
        return "fimi" if re.fullmatch(r"[\d \n]*", head) and spaced else "csv"
    if by_suffix == "text" and "\t" in head and re.search(r"[^\s\d] +\S", "\n".join(lines)):
        return "csv"  # tabs between names of several words
    marked = {line for line in lines if re.search("[,;|]|::", line)}
    several = len(marked.union(spaced))
    if 2 * len(marked) > several:
        return "csv"
    if not marked or (by_suffix == "fimi" and 10 * len(marked) < several):
        return "fimi"
    raise InputError(
        f"The items of {file.label} could be separated by spaces or by punctuation. Pass "
        f"--delimiter, such as --delimiter 'space'.{preview_of([[line] for line in lines])}"
    )


def sample(file: TextFile, options: Options, usual: str | None) -> Sample:
    """The first records under the likeliest delimiter. The suffix implies the `usual` one."""
    head = file.head
    declared = re.match(r'(?i)"?sep=(.)"?[,;\t]*\n', head)

    def under(delimiter: str) -> Sample:
        text, lines = Delimited(file, delimiter), head
        if len(delimiter.encode()) > 1:
            text = Delimited(replace(file, long_delimiter=delimiter), STAND_IN)
            lines = text.file.head
        records = records_of(lines, text.delimiter)
        return Sample(text, list(itertools.islice(records, bool(declared), SAMPLE_RECORDS)))

    if options.delimiter or declared:
        return under(
            declared[1] if declared and not options.delimiter else _given_delimiter(options)
        )
    wanted = named_columns(options) if options.header != "no" else []
    if len(wanted) > 1 or (wanted and not options.item):
        for delimiter in filter(head.__contains__, (usual or ",", *_DELIMITERS, " ")):
            count, header = named_header(found := under(delimiter), wanted)
            if count == len(wanted) and header.filled[1:]:
                return found
    unquoted = re.sub(r'(?m)(?:^|(?<=[,;\t|])) *"[^"]*+(?:""[^"]*+)*+"', "q", head)
    lines = [line for line in unquoted.split("\n", SAMPLE_RECORDS)[:-1] if line.strip()]
    counts = Counter({mark: sum(mark in line.strip() for line in lines) for mark in _DELIMITERS})
    (best, most), (rival, fewer) = counts.most_common(2)
    if usual and (not most or (usual == "\t" and (counts[usual] or wanted))):
        return under(usual)
    in_header = [mark for mark in counts if mark in lines[0]]
    if wanted:
        return under(next(iter(in_header), "," if options.item else best))
    if most and 2 * fewer > most:
        if has_columns(options) and (best in in_header) != (rival in in_header):
            return under(best if best in in_header else rival)
        # Punctuation has a space after it, as in "salt, fine".
        marks = [mark for mark in (best, rival) if mark != options.item_separator]
        tight = [mark for mark in marks if re.search(rf"{re.escape(mark)}[^ ]", unquoted)]
        if len(tight) == 1:
            return under(tight[0])
        raise InputError(
            f"The cells of {file.label} could be separated by {best!r} or by {rival!r}. "
            f"Pass --delimiter.{preview_of([[line] for line in lines])}"
        )
    return under(best)


def _given_delimiter(options: Options) -> str:
    given = options.delimiter or ""
    if re.search(r'["\r\n\0]', given):
        raise InputError(f"--delimiter cannot hold a quote or a line end, as {given!r} does.")
    return _SPELLED.get(given.lower(), given)


def named_header(sampled: Sample, wanted: list[str]) -> tuple[int, Record]:
    """The first row with the most of these names, and how many it has."""
    names = list(map(normalize_name, wanted))

    def score(row: Record) -> tuple[int, bool]:
        cells = set(map(normalize_name, row.cells)) if names else set()
        return sum(name in cells for name in names), len(row.filled) > 1

    best = max(sampled.rows[:_TITLE_RECORDS], key=score, default=Record([], 0, 0))
    return score(best)[0], best


def header_of(sampled: Sample, options: Options) -> Record:
    """The record that names the columns. What stands above it is a title."""
    rows, wanted, label = sampled.rows, named_columns(options), sampled.text.file.label
    matched, header = named_header(sampled, wanted)
    if not matched:
        # An index column has no name, so a header may have one cell fewer than the rows.
        usual = statistics.median_high(len(row.filled) for row in rows)
        least = min(max(len(row.filled) for row in rows), max(2, usual - 1))
        header = next(row for row in rows if len(row.filled) >= least)
    after = sampled.records[sampled.records.index(header) + 1 :]
    if sampled.text.delimiter == "\t" and len(after) > 2 and _is_orange(*after[:2]):
        raise InputError(
            f"{label} is in Orange's format. Remove the two lines below its column names, and "
            "pass --ignore-column for each column that they mark as meta."
        )
    if options.header:
        return header
    below = [row.cells for row in after if any(row.cells) and row.cells != header.cells]
    found = {name: matching_columns(name, header.cells) for name in wanted}
    positions = {name: header.cells.index(cells[0]) for name, cells in found.items() if cells}
    by_number = wanted and all(map(str.isdecimal, wanted))
    if (by_number and matched < len(wanted)) or _is_data(
        header, [*positions.values()], below, options
    ):
        numbers = {} if by_number else {name: str(at + 1) for name, at in positions.items()}
        raise Unclear(
            f"{label} seems to start with data, and not with column names. If it has names, pass "
            "--header yes. If not, its columns are named 1, 2, and so on:",
            header="no",
            basket=tuple(numbers.get(name, name) for name in options.basket),
            item=numbers.get(options.item or "", options.item),
        )
    return header


def _is_orange(types: Record, roles: Record) -> bool:
    kinds = {"d", "c", "s", "t", "discrete", "continuous", "string", "time", "basket"}
    known = all(cell in kinds or " " in cell for cell in types.cells)
    marks = set(roles.filled)
    return known and marks <= {"class", "meta", "ignore", "weight", "m", "i"} and "" in roles.cells


def _is_data(row: Record, named: list[int], below: list[list[str]], options: Options) -> bool:
    """Whether the cells that would be names are like the cells below them."""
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
