"""What the first lines of a text file say of its format, delimiter and header.

Each answer rests on evidence, such as a line that holds the columns which the options name.
Without evidence the user is asked.
"""

import itertools
import re
import statistics
from collections import Counter
from dataclasses import dataclass

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.formats.records import Record, records_of
from sqlmine.sources.formats.text import TextFile
from sqlmine.sources.roles import LAYOUT_CHOICES, named_columns, normalize_name

_DELIMITERS = ",;\t|"
_SPELLED = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_SAMPLE_RECORDS = 1000
_TITLE_RECORDS = 100


@dataclass(frozen=True)
class Sample:
    """The first records of a file, blank ones too, under one delimiter."""

    delimiter: str
    records: list[Record]

    @property
    def rows(self) -> list[Record]:
        return [record for record in self.records if any(record.cells)]


def text_format(file: TextFile, by_suffix: str, options: Options) -> str:
    if by_suffix not in ("text", "fimi"):
        return "fimi" if by_suffix == "csv" and _is_spaced(file, options) else by_suffix
    head = file.head
    lines = re.sub(r"(?m)^[ \t]*[@#%].*", "", head).strip()
    if re.search(r"(?im)^[ \t]*@attribute\s", head) and re.search(r"(?im)^[ \t]*@relation", head):
        return "arff"
    if re.match(r'\{\s*"[^\n]*":|\[[ \t]*["\d\]][^\n]*\][ \t]*(\n|$)', lines):
        return "jsonl"
    if named_columns(options) or options.layout in ("long", "wide"):
        return "csv"
    if options.delimiter:
        return "fimi" if _given_delimiter(options) == " " else "csv"
    return _spaced_or_delimited(lines, file, by_suffix)


def _spaced_or_delimited(lines: str, file: TextFile, by_suffix: str) -> str:
    if by_suffix == "text" and "\t" in lines and re.search(r"[^\s\d] +\S", lines):
        return "csv"  # tabs between names of several words
    several = [
        line for line in lines.split("\n")[:_SAMPLE_RECORDS] if re.search(r"[,;|]|\S\s+\S", line)
    ]
    marked = sum(bool(re.search("[,;|]", line)) for line in several)
    if 2 * marked > len(several):
        return "csv"
    if not marked or (by_suffix == "fimi" and 10 * marked < len(several)):
        return "fimi"
    raise InputError(
        f"The items of {file.label} could be separated by spaces or by punctuation. "
        "Pass --delimiter, such as --delimiter space or --delimiter ','."
    )


def _is_spaced(file: TextFile, options: Options) -> bool:
    if named_columns(options) or options.layout in ("long", "wide"):
        return False
    if options.delimiter:
        return _given_delimiter(options) == " "
    head = file.head
    return not re.search(r"[^\d \n]", head) and bool(re.search(r"\d +\d", head))


def sample(file: TextFile, options: Options, usual: str | None) -> Sample:
    """`usual` is the delimiter that the file's suffix implies."""
    head = file.head
    declared = re.match(r'(?i)"?sep=(.)"?[,;\t]*\n', head)

    def under(delimiter: str) -> Sample:
        records = itertools.islice(records_of(head, delimiter), bool(declared), _SAMPLE_RECORDS)
        return Sample(delimiter, list(records))

    if options.delimiter:
        return under(_given_delimiter(options))
    if declared and declared[1].isascii():
        return under(declared[1])
    wanted = named_columns(options)
    if len(wanted) > 1 or (wanted and options.layout == "wide"):
        for delimiter in (usual or "") + _DELIMITERS + " ":
            if _named_header(found := under(delimiter), wanted)[0] == len(wanted):
                return found
    unquoted = re.sub(r'(?m)(?:^|(?<=[,;\t|])) *"[^"]*+(?:""[^"]*+)*+"', "q", head)
    lines = [line for line in unquoted.split("\n", _SAMPLE_RECORDS)[:-1] if line.strip()]
    counts = Counter({mark: sum(mark in line.strip() for line in lines) for mark in _DELIMITERS})
    (best, most), (rival, fewer) = counts.most_common(2)
    if usual and (counts[usual] or wanted or not most):
        return under(usual)
    if most and 2 * fewer > most and not wanted:
        if options.layout == "wide" and (best in lines[0]) != (rival in lines[0]):
            return under(best if best in lines[0] else rival)
        # Punctuation has a space after it, as in "salt, fine".
        tight = [mark for mark in (best, rival) if re.search(rf"\{mark}[^ ]", unquoted)]
        if len(tight) == 1:
            return under(tight[0])
        raise InputError(
            f"The cells of {file.label} could be separated by {best!r} or by {rival!r}. "
            "Pass --delimiter."
        )
    return under(next((mark for mark in _DELIMITERS if wanted and mark in lines[0]), best))


def _given_delimiter(options: Options) -> str:
    given = options.delimiter or ""
    delimiter = _SPELLED.get(given.lower(), given)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(
            f"--delimiter must be one ASCII character other than a quote, or tab, not {given!r}."
        )
    return delimiter


def header_of(sampled: Sample, file: TextFile, options: Options) -> Record:
    """The record that names the columns. What stands above it is a title."""
    rows = sampled.rows
    if not rows:
        raise InputError(f"{file.label} has no header and no rows. Check the source.")
    matched, header = _named_header(sampled, named_columns(options))
    if not matched:
        # An index column has no name, so a header may have one cell fewer than the rows.
        usual = statistics.median_high(len(row.filled) for row in rows)
        least = min(max(len(row.filled) for row in rows), max(2, usual - 1))
        header = next(row for row in rows if len(row.filled) >= least)
    if options.layout == "wide":
        below = [row.cells for row in rows if row.start > header.start]
        recurring = sum(
            bool(name) and any(cells[position : position + 1] == [name] for cells in below)
            for position, name in enumerate(header.cells)
        )
        if 2 * recurring > len(header.filled) and header.cells not in below:
            raise InputError(
                f"{file.place(header.start)} looks like data, and --layout wide needs a header. "
                "Add a line that names the columns."
            )
    return header


def _named_header(sampled: Sample, wanted: list[str]) -> tuple[int, Record]:
    names = list(map(normalize_name, wanted))

    def score(row: Record) -> tuple[int, bool]:
        cells = set(map(normalize_name, row.cells)) if names else set()
        return sum(name in cells for name in names), len(row.filled) > 1

    best = max(sampled.rows[:_TITLE_RECORDS], key=score, default=Record([], 0, 0))
    return score(best)[0], best


def holds_columns(sampled: Sample, wanted: list[str]) -> bool:
    return _named_header(sampled, wanted)[0] == len(wanted)


def require_ragged(sampled: Sample, file: TextFile) -> None:
    """With no layout given, only lines that cannot be a table's are taken for baskets."""
    rows = list(itertools.dropwhile(lambda row: len(row.filled) < 2, sampled.rows))
    widths = [max(i for i, cell in enumerate(row.cells) if cell) for row in rows]

    def varies(lengths: list[int]) -> bool:
        odd = len(lengths) - Counter(lengths).most_common(1)[0][1]
        return 10 * odd > len(lengths)

    gaps = sum(len(row.filled) <= width for row, width in zip(rows, widths, strict=True))
    has_gaps = gaps > 1 + len(rows) // 10
    unpadded = [len(row.cells) for row in rows]
    if rows and not has_gaps and varies(widths) and (varies(unpadded) or widths[0] < max(widths)):
        return
    first = (rows or sampled.rows or [Record([], 0, 0)])[0].cells
    raise InputError(
        f"The layout of {file.label} is not clear. {LAYOUT_CHOICES} "
        f"It begins with {', '.join(repr(cell[:60]) for cell in first[:12])}."
    )


def first_basket(sampled: Sample, file: TextFile) -> int:
    """Where the baskets begin: past a `sep=` line, or a header such as `Item 1,Item 2`."""
    if not sampled.rows:
        return sampled.records[0].start if sampled.records else len(file.head.encode())
    first, *rest = sampled.rows
    if rest and first.cells[:2] == ["", "0"] and rest[0].cells[0] == "0":  # as pandas saves them
        raise InputError(
            f"The first column of {file.label} holds row numbers, not items. "
            "Save the file without it."
        )
    if not rest or {cell for row in rest for cell in row.filled} & set(first.filled):
        return first.start
    numbered = [re.fullmatch(r"(\D*)(\d{1,6})", cell) for cell in first.filled]
    if len(numbered) > 1 and all(numbered) and len(numbered) >= max(len(r.filled) for r in rest):
        stems, numbers = zip(*((m[1], int(m[2])) for m in numbered if m), strict=True)
        counting = numbers == tuple(range(numbers[0], numbers[0] + len(numbers)))
        recurs = any(re.fullmatch(re.escape(stems[0]) + r"\d+", c) for r in rest for c in r.filled)
        if len(set(stems)) == 1 and counting and numbers[0] <= 1 and not recurs:
            return first.end
    gaps = [row.start > above.end for above, row in itertools.pairwise(sampled.rows)]
    titled = len(first.filled) == 1 and any(gaps[:3]) and not any(gaps[3:])
    if (titled and " " in first.filled[0]) or first.cells[0].startswith(("# ", "```")):
        raise InputError(
            f"{file.place(first.start)}, {first.filled[0][:60]!r}, could be a title or a basket. "
            "Remove it if it is a title. If not, remove the blank line below it or move it down."
        )
    return first.start
