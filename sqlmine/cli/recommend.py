"""The command that applies a result to a source."""

import sys
from typing import Any

import sqlmine
from sqlmine.cli.arguments import QUIET, Argument, command, option_arguments
from sqlmine.cli.progress import Display
from sqlmine.cli.results import NAME, PLACE
from sqlmine.cli.terminal import say
from sqlmine.errors import InputError, counted
from sqlmine.options.keywords import RecommendOptions
lazy from sqlmine.cli.output import print_rows


@command(
    "recommend items for each basket of a source, from a result's rules",
    """
    sqlmine recommend sales carts.csv --basket cart_id --item sku --top 3
    sqlmine recommend sales carts.dat --fill --out offers.parquet

    # from a table to a table, beside the result
    sqlmine recommend sales open_carts --db postgresql://host/shop \\
        --basket cart_id --item sku --into offers
    """,
    NAME,
    Argument("source", "SOURCE", "a file, a folder, a glob or -; a table or a SELECT in --db"),
    Argument("--top", "N", "most items for a basket (default: 10)"),
    Argument("--fill", None, "top a short list up with the most frequent items"),
    Argument("--out -o", "FILE", "a Parquet or CSV file to replace (default: stdout)"),
    Argument("--into", "TABLE", "a table to write beside the result"),
    Argument(
        "--format",
        "NAME",
        "table (the default), csv or json; with --out, parquet or csv",
        choices=["table", "csv", "json", "parquet"],
    ),
    Argument("--json", None, "same as --format json", dest="format", const="json"),
    *PLACE,
    Argument("--source-db", "FILE|URL", "the database that holds SOURCE, if it is not --db"),
    *(*option_arguments(RecommendOptions), QUIET),
)
def recommend(name: str, out: str = "-", quiet: bool = False, **given: Any) -> None:
    if out != "-" or "into" in given:
        with Display(quiet) as progress:
            rows = sqlmine.recommend(
                name, out=None if out == "-" else out, progress=progress, **given
            )
        say(f"Wrote {counted(rows, 'recommendation')} to {given.get('into', out)}.")
        return
    if (format := given.pop("format", "table")) == "parquet":
        raise InputError("Parquet goes to a file. Pass --out FILE.")
    with Display(quiet or sys.stdout.isatty()) as progress:
        print_rows(sqlmine.recommend(name, stream=True, progress=progress, **given), format)
