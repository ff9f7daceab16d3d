"""The commands that read, publish or remove a stored result."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import sqlmine
from sqlmine.cli.arguments import FORMAT, QUIET, Argument, assignments, command, option_arguments
from sqlmine.cli.progress import Display
from sqlmine.cli.terminal import complain, say
from sqlmine.errors import InputError, counted
from sqlmine.options.keywords import DEFAULT_DATABASE, Resources, Waiting
lazy from sqlmine.cli.output import data_sink, print_json, print_rows

_RELATED_ROWS = 20  # in a table
_RUN_COLUMNS = ["run_id", "name", "status", "started_at", "baskets", "itemsets", "rules", "error"]

NAME = Argument("name", "NAME", "the name of a stored result")
PLACE = (
    Argument(
        "--db", "FILE|URL", f"the database that holds the results (default: {DEFAULT_DATABASE})"
    ),
    Argument("--schema", "NAME", "schema of the result relations"),
)
_GROUP = Argument(
    "--group", "COL=VALUE", "only groups with this value, or NULL (repeatable)", action="append"
)
_SESSION = (NAME, *PLACE, _GROUP, QUIET, *option_arguments(Resources))


def _groups(typed: Sequence[str]) -> dict[str, str | None]:
    chosen = assignments("--group", typed)
    return {column: None if value == "NULL" else value for column, value in chosen.items()}


@command(
    "rank the items that go with some items, from a stored result",
    """
    sqlmine related sales pasta
    sqlmine related sales pasta tomato-sauce --by confidence --limit 5
    sqlmine related stores beer --db shop.duckdb --group store=south --format csv
    """,
    *_SESSION,
    Argument("items", "ITEM", "items that are in the basket", nargs="+"),
    Argument("--by", "NAME", "rank by relevance (the default), count, confidence or lift"),
    Argument("--min-count", "N", "least number of baskets with the given items and this one"),
    Argument("--limit", "N", f"most rows a group (default: {_RELATED_ROWS} in a table, else all)"),
    *FORMAT,
)
def related(
    name: str, group: Sequence[str] = (), format: str = "table", quiet: bool = False, **given: Any
) -> None:
    if shortened := format == "table" and "limit" not in given:
        given["limit"] = _RELATED_ROWS
    with Display(quiet) as progress:
        rows = sqlmine.related(name, group=_groups(group), progress=progress, **given)
    print_rows(rows, format)
    if not (total := int(rows.schema.metadata[b"rows"])):
        cure = "Lower --min-count" if "min_count" in given else "Mine with a lower threshold"
        complain(f"No stored itemset holds these items and another. {cure}.")
    elif shortened and rows.num_rows < total:
        complain(f"Showing {rows.num_rows:,} of {total:,} rows. For more, raise --limit.")


@command(
    "write a stored result as Parquet, CSV or FIMI text",
    """
    sqlmine export sales --out itemsets.parquet
    sqlmine export sales --what rules --out rules.csv
    sqlmine export sales --format fimi | head
    """,
    Argument("--out -o", "FILE|URL", "the file to replace (default: stdout)"),
    Argument("--what", "RELATION", "itemsets (the default), rules, associations, pairs, ..."),
    Argument("--format", "parquet|csv|fimi", "(default: by FILE's suffix; csv on stdout)"),
    *_SESSION,
)
def export(
    name: str, out: str = "-", group: Sequence[str] = (), quiet: bool = False, **given: Any
) -> None:
    on_screen = out == "-" and sys.stdout.isatty()
    if on_screen and given.get("format") == "parquet":
        raise InputError("Parquet is not for a terminal. Pass --out FILE.")
    with Display(quiet or on_screen) as progress:
        target = data_sink() if out == "-" else out
        rows = sqlmine.export(name, target, group=_groups(group), progress=progress, **given)
    if out != "-":
        say(f"Wrote {counted(rows, 'row')} to {out}.")


@command(
    "write a stored result as one HTML page that works offline",
    """
    sqlmine report sales
    sqlmine report stores --db shop.duckdb --group store=south --out south.html
    """,
    Argument("--out -o", "FILE", "the page (default: NAME.html)"),
    Argument("--limit", "N", "most rows to list of each relation (default: 6,000)"),
    *_SESSION,
)
def report(name: str, group: Sequence[str] = (), quiet: bool = False, **given: Any) -> None:
    with Display(quiet) as progress:
        path = sqlmine.report(name, group=_groups(group), progress=progress, **given)
    say(f"Wrote {path}. Open it in a browser.")


@command(
    "list the recorded runs, also the failed ones",
    """
    sqlmine runs
    sqlmine runs weekly --db postgresql://host/shop --limit 1 --json
    """,
    Argument("name", "NAME", "show only the runs of this name", nargs="?"),
    Argument("--limit", "N", "show only the N newest", type=int),
    *(*PLACE, *FORMAT),
)
def runs(format: str = "table", **given: Any) -> None:
    log = sqlmine.runs(**given)
    if format == "json":
        nested = ("options", "group_columns", "phase_seconds", "skipped_rows")
        print_json(
            [
                row | {key: json.loads(row[key] or "null") for key in nested}
                for row in log.to_pylist()
            ]
        )
    else:
        print_rows(log.select(_RUN_COLUMNS) if format == "table" else log, format)


@command(
    "remove a stored result",
    """
    sqlmine drop sales
    sqlmine drop weekly --db postgresql://host/shop --schema mining
    """,
    *(NAME, *PLACE, *option_arguments(Waiting)),
)
def drop(**given: Any) -> None:
    sqlmine.drop(**given)
    say(f"Dropped {given['name']}.")


@command(
    "publish a result that found its DuckDB file busy",
    """
    # after a run ended with "The result is kept in ..."
    sqlmine publish weekly --db shop.duckdb --wait 10m
    """,
    *(NAME, *PLACE, *option_arguments(Waiting)),
)
def publish(**given: Any) -> None:
    result = sqlmine.publish(**given)
    say(f"Published {result.name} in {result.location}.")
