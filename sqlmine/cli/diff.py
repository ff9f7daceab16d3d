"""The command that compares two runs of a result."""

from collections.abc import Sequence
from typing import Any

import sqlmine
from sqlmine.cli.arguments import FORMAT, Argument, command, option_arguments
from sqlmine.cli.results import NAME, PLACE
from sqlmine.cli.terminal import complain, say
from sqlmine.errors import counted
from sqlmine.options.keywords import Resources
lazy from sqlmine.cli.output import print_rows, print_table

_DIFF_ROWS = 5  # of each change, in a table


@command(
    "show what is new, gone, rising or falling since an earlier run",
    """
    sqlmine diff weekly
    sqlmine diff weekly --what rules --change gone --limit 50
    sqlmine diff weekly --db postgresql://host/shop --old 12 --new 14 --format csv
    """,
    *(NAME, *PLACE),
    Argument("--old", "RUN", "a run's id (default: the run before --new)", type=int),
    Argument("--new", "RUN", "a run's id (default: the current run)", type=int),
    Argument("--what", "itemsets|rules", "(default: both in a table, else itemsets)"),
    Argument("--change", "new|gone|rising|falling", "only these (repeatable)", action="append"),
    Argument("--limit", "N", f"rows of each change (default: {_DIFF_ROWS} in a table)"),
    *(*FORMAT, *option_arguments(Resources)),
)
def diff(
    what: str = "",
    change: Sequence[str] = (),
    limit: Any = None,
    format: str = "table",
    **given: Any,
) -> None:
    runs = sqlmine.diff(**given)
    kinds = [what] if what else runs.kinds if format == "table" else ["itemsets"]
    if format == "table":
        tables = []
        for kind in kinds:
            with runs.largest(kind, change, limit or _DIFF_ROWS, brief=True) as rows:
                tables.append(rows.read_all())
        old, new = (
            f"run {run.run_id} ({run.started_at:%Y-%m-%d %H:%M} UTC, "
            f"{counted(run.baskets, 'basket')})"
            for run in (runs.old, runs.new)
        )
        say(f"{runs.new.name}: from {old} to {new}.")
        for kind, table in zip(kinds, tables, strict=True):
            counts = (f"{n:,} {name}" for name, n in runs.counts(kind)[kind].items())
            print(f"\n{kind.title()}: {', '.join(counts)}.")
            if table:
                print_table(table, "  ")
    else:
        with runs.largest(kinds[0], change, limit) as rows:
            print_rows(rows, format)
    if uncounted := sum(map(runs.uncounted, kinds)):
        complain(
            f"The newer run did not count {counted(uncounted, 'gone row')}, whose new_count is "
            "therefore NULL. sqlmine count gives exact counts."
        )
