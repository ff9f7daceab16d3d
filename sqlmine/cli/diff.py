"""The command that compares two runs of a result."""

import shutil
from collections.abc import Iterator, Sequence
from typing import Any

lazy import pyarrow as pa
lazy from rich.cells import chop_cells

import sqlmine
from sqlmine.cli.arguments import FORMAT, Argument, command, option_arguments
from sqlmine.cli.results import NAME, PLACE
from sqlmine.cli.terminal import complain, escape_control_chars, say
from sqlmine.errors import counted
from sqlmine.options.keywords import Resources
lazy from sqlmine.cli.output import print_rows, print_table, set_text, width
lazy from sqlmine.runtime.text import texts, unpadded

_TABLE_ROWS = 10
_CHANGED = 5  # the exit status with --exit-code
_LEAST_ITEM_CELLS = 20


@command(
    "show what is new, gone, rising or falling since an earlier run",
    """
    sqlmine diff weekly
    sqlmine diff weekly --what rules --change gone --limit 50
    sqlmine diff weekly --min-change 20% --exit-code
    sqlmine diff weekly --db postgresql://host/shop --old 12 --new 14 --format csv
    """,
    *(NAME, *PLACE),
    Argument("--old", "RUN", "a run's id (default: the run before --new)", type=int),
    Argument("--new", "RUN", "a run's id (default: the current run)", type=int),
    Argument("--what", "itemsets|rules", "(default: both in a table, else itemsets)"),
    Argument("--change", "new|gone|rising|falling", "only these (repeatable)", action="append"),
    Argument("--min-change", "10%", "only moves of at least this share of the old value"),
    Argument("--limit", "N", f"rows of each change (default: {_TABLE_ROWS} in all in a table)"),
    Argument("--exit-code", None, f"end with status {_CHANGED} if any change is shown"),
    *(*FORMAT, *option_arguments(Resources)),
)
def diff(
    what: str = "",
    change: Sequence[str] = (),
    limit: Any = None,
    format: str = "table",
    exit_code: bool = False,
    **given: Any,
) -> int:
    runs = sqlmine.diff(**given)
    kinds = [what] if what else runs.kinds if format == "table" else ["itemsets"]
    if format == "table":
        _print_tables(runs, kinds, change, limit)
    else:
        with runs.largest(kinds[0], change, limit) as rows:
            print_rows(rows, format)
    if uncounted := sum(map(runs.uncounted, kinds)):
        complain(
            f"The newer run did not count {counted(uncounted, 'gone row')}, whose new_count is "
            "therefore NULL. sqlmine count gives exact counts."
        )
    shown = any(of[name] for of in runs.counts(*kinds).values() for name in change or of)
    return _CHANGED if exit_code and shown else 0


def _print_tables(runs: sqlmine.Diff, kinds: list[str], changes: Sequence[str], limit: Any) -> None:
    tables = {}
    for kind in kinds:
        with runs.largest(kind, changes, limit or _TABLE_ROWS, brief=True) as rows:
            tables[kind] = rows.read_all()[: None if limit else _TABLE_ROWS]
    for lead, run in ((f"{runs.new.name}: from", runs.old), ("  to", runs.new)):
        when = f"{run.started_at:%Y-%m-%d %H:%M} UTC"
        say(f"{lead} run {run.run_id} ({when}, {counted(run.baskets, 'basket')})")
    for kind, table in tables.items():
        counts = (f"{n:,} {name}" for name, n in runs.counts(kind)[kind].items())
        print(f"\n{kind.title()}: {', '.join(counts)}.")
        if table:
            print_table(_fitted(table, kind, runs.new.group_columns), "  ")


def _fitted(table: pa.Table, kind: str, groups: list[str]) -> pa.Table:
    """Rows as text of the terminal's width, in which long lists go on in further lines."""
    names = ["change", "count", table.column_names[-1].removeprefix("new_"), kind[:-1]]
    rows = []
    columns = (unpadded(column.combine_chunks()).to_pylist() for column in table.columns)
    for change, *keys, old_count, new_count, old, new in zip(*columns, strict=True):
        group = escape_control_chars(", ".join(map(_group, groups, keys)))
        sides = " => ".join(set_text(side, float("inf")) for side in keys[len(groups) :])
        counts = _move(change, old_count, new_count, ",")
        rows.append([change, counts, _shares(change, old, new), f"{group}: " * bool(group) + sides])
    taken = sum(2 + max(len(row[at]) for row in [names, *rows]) for at in range(3))
    room = max(shutil.get_terminal_size().columns - taken - 2, _LEAST_ITEM_CELLS)
    lines = [
        [*(["", "", ""] if number else row[:3]), line]
        for row in rows
        for number, line in enumerate(_wrapped(row[3], room))
    ]
    return pa.table([texts(column) for column in zip(*lines, strict=True)], names)


def _group(name: str, value: object) -> str:
    return f"{name}={'NULL' if value is None else value}"


def _shares(change: str, old: float | None, new: float | None) -> str:
    """With as many digits as tell the two apart, and either from zero."""
    values = {0, old or 0, new or 0}
    enough = (n for n in range(2, 18) if len({f"{x:.{n}%}" for x in values}) == len(values))
    return _move(change, old, new, f".{next(enough, 2)}%")


def _move(change: str, old: float | None, new: float | None, spec: str) -> str:
    before, after = ("NULL" if value is None else format(value, spec) for value in (old, new))
    return after if change == "new" or before == after else f"{before} to {after}"


def _wrapped(text: str, cells: int) -> Iterator[str]:
    """Breaks between items where it can. Control characters are escaped, so NUL is free."""
    line = ""
    for piece in text.replace(", ", ",\0").replace(" => ", "\0=> ").split("\0"):
        if line and width(f"{line} {piece}") > cells:
            yield line
            line = ""
        *full, line = chop_cells(f"{line} {piece}" if line else piece, cells) or [""]
        yield from full
    yield line
