"""What the first lines of a text file say of its format and delimiter.

Each answer rests on evidence, such as a line that holds the columns which the options name.
Without evidence the user is asked.
"""

import re
from collections import Counter
from dataclasses import replace

from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.advice import preview_of
from sqlmine.sources.formats.headers import named_header
from sqlmine.sources.formats.records import SAMPLE_RECORDS, Delimited, Sample
from sqlmine.sources.formats.text import STAND_IN, TextFile
from sqlmine.sources.list_cells import BRACKETED
from sqlmine.sources.roles import BY_COLUMN, named_columns

_DELIMITERS = (",", ";", "\t", "|", "::")
_SPELLED = {"\\t": "\t", "tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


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
    if declared := re.match(r'(?i)"?sep=(.)"?[,;\t]*\n', head):
        file = file.after(1)

    def under(delimiter: str) -> Sample:
        if len(delimiter.encode()) > 1:
            return Delimited(replace(file, long_delimiter=delimiter), STAND_IN).sample()
        return Delimited(file, delimiter).sample()

    if given := _given_delimiter(options) or (declared and declared[1]):
        return under(given)
    wanted = named_columns(options) if options.header != "no" else []
    if len(wanted) > 1 or (wanted and not options.item):
        for delimiter in filter(head.__contains__, (usual or ",", *_DELIMITERS, " ")):
            count, header = named_header((found := under(delimiter)).rows, wanted)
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
