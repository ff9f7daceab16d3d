"""`sqlmine diff`"""

import argparse

import sqlmine
from sqlmine.cli.arguments import Parser, add_format, add_options, add_result, given_options
from sqlmine.cli.terminal import escape_control_chars
from sqlmine.errors import InputError, counted
from sqlmine.options import Options
from sqlmine.options.values import LARGEST_COUNT
lazy from sqlmine.api.diff import Diff, count_changes
lazy from sqlmine.cli.output import print_rows, print_table
lazy from sqlmine.engines import Database, literal, quote
lazy from sqlmine.runtime.workspace import Workspace
lazy from sqlmine.store.relations import SIDES

EXAMPLES = """
sqlmine diff weekly
sqlmine diff weekly --what rules --change gone --limit 50
sqlmine diff weekly --db postgresql://host/shop --old 12 --new 14 --format csv
"""

_CHANGES = ("new", "gone", "rising", "falling")
_MEASURES = {"itemsets": "support", "rules": "confidence"}
_TABLE_ROWS = 5


def configure(parser: Parser) -> None:
    add_result(parser)
    add = parser.add_argument
    add("--old", metavar="RUN", type=int, help="a run's id (default: the run before --new)")
    add("--new", metavar="RUN", type=int, help="a run's id (default: the current run)")
    add("--what", choices=_MEASURES, help="(default: both in a table, else itemsets)")
    add("--change", choices=_CHANGES, action="append", help="show only these (repeatable)")
    add("--limit", metavar="N", type=int, help="rows of each change (default: 5 in a table)")
    add_format(parser)
    add_options(parser, "memory_limit", "threads", "work_dir")


def run(args: argparse.Namespace) -> None:
    if args.limit is not None and not 1 <= args.limit <= LARGEST_COUNT:
        raise InputError(f"--limit must be a whole number of at least 1, not {args.limit}.")
    given = given_options(args)
    diff = sqlmine.diff(**given, old=args.old, new=args.new)
    if args.what and args.what not in diff.kinds:
        raise InputError(f"Neither run of {args.name!r} has rules. Mine with --min-confidence.")

    with (
        Workspace(Options.parse(given, needs_threshold=False), whole_process=True) as workspace,
        diff.session(workspace) as database,
    ):
        if args.format == "table":
            _print_overview(diff, database, args)
        else:
            kind = args.what or "itemsets"
            columns = database.columns(kind).names
            query = _largest(database, kind, columns, args.change, args.limit or LARGEST_COUNT)
            print_rows(database.stream(query), args.format)


def _print_overview(diff: Diff, database: Database, args: argparse.Namespace) -> None:

    old, new = (
        f"run {run.run_id} ({run.started_at:%Y-%m-%d %H:%M} UTC, "
        f"{counted(run.baskets or 0, 'basket')})"
        for run in (diff.old, diff.new)
    )
    print(escape_control_chars(f"{diff.new.name}: from {old} to {new}."))
    for kind in [args.what] if args.what else diff.kinds:
        counts = count_changes(database, kind)
        print(f"\n{kind.title()}: {', '.join(f'{n:,} {change}' for change, n in counts.items())}.")
        if any(counts[change] for change in args.change or _CHANGES):
            measures = [f"{age}_{n}" for n in ("count", _MEASURES[kind]) for age in ("old", "new")]
            columns = ["change", *diff.new.group_columns, *SIDES[kind], *measures]
            query = _largest(database, kind, columns, args.change, args.limit or _TABLE_ROWS)
            print_table(database.stream(query), "  ")


def _largest(
    database: Database, kind: str, columns: list[str], changes: list[str] | None, limit: int
) -> str:

    return database.sql(
        "changes/largest",
        kind=kind,
        columns=", ".join(map(quote, columns)),
        measure=_MEASURES[kind],
        sides=", ".join(SIDES[kind]),
        changes=", ".join(map(literal, changes or _CHANGES)),
        limit=limit,
    )
