"""The commands that read a source."""

import csv
from collections.abc import Sequence
from typing import Any

import sqlmine
from sqlmine.cli.arguments import FORMAT, JSON, QUIET, Argument, command, option_arguments
from sqlmine.cli.progress import Display
from sqlmine.errors import InputError
from sqlmine.options.keywords import DEFAULT_DATABASE, CountOptions, EstimateOptions, MineOptions
lazy from sqlmine.cli.output import print_json, print_rows
lazy from sqlmine.cli.summary import print_summary

_SOURCE = Argument(
    "source",
    "SOURCE",
    "a file, a folder, a glob, a URL or - for stdin; with --db, a table, a view or a SELECT",
)


@command(
    "find frequent itemsets and rules, and store them as tables",
    """
    # one basket a line; the results go to results.duckdb
    sqlmine mine baskets.dat --min-count 100

    # one item a row, with rules
    sqlmine mine sales.csv --basket order_id --item sku --min-support 1% \\
        --min-confidence 0.5

    # more data than memory
    sqlmine mine 'sales/*.parquet' --basket order_id --item sku --top-k 1000 \\
        --target closed --memory-limit 1GB --out shop.duckdb --name weekly

    # inside PostgreSQL: no basket leaves the server
    sqlmine mine order_lines --db postgresql://host/shop --algorithm sam \\
        --basket order_id --item sku --min-support 1%
    """,
    *(_SOURCE, *option_arguments(MineOptions), JSON, QUIET),
)
def mine(json: bool = False, quiet: bool = False, **given: Any) -> None:
    if not {"db", "out_parquet"} & given.keys():
        given.setdefault("out", DEFAULT_DATABASE)
    with Display(quiet) as progress:
        result = sqlmine.mine(progress=progress, **given)
    if json:
        print_json(result.summary())
    else:
        print_summary(result)


@command(
    "count given itemsets exactly, or list the baskets that hold them",
    """
    sqlmine count baskets.dat --itemset 39,48 --itemset 39

    # one itemset a line, counted in each store
    sqlmine count sales.csv --basket order_id --item sku --group-by store \\
        --itemsets wanted.csv --format csv

    # which orders hold both?
    sqlmine count sales.csv --basket order_id --item sku --itemset tea,milk \\
        --show-baskets
    """,
    Argument(
        "--itemset",
        "X,Y,...",
        "items between commas, quoted as in CSV (repeatable)",
        action="append",
    ),
    Argument("--itemsets", "FILE", "one itemset a line, or Parquet with the list column items"),
    Argument("--show-baskets", None, "list the baskets that hold each itemset"),
    *(_SOURCE, *option_arguments(CountOptions), *FORMAT, QUIET),
)
def count(
    itemset: Sequence[str] = (), format: str = "table", quiet: bool = False, **given: Any
) -> None:
    if bool(itemset) == ("itemsets" in given):
        raise InputError("Say what to count, with either --itemset or --itemsets.")
    if given["source"] == given.setdefault("itemsets", list(map(_items, itemset))) == "-":
        raise InputError("SOURCE and --itemsets cannot both be stdin. Put one in a file.")
    with Display(quiet) as progress:
        rows = sqlmine.count(progress=progress, **given)
    print_rows(rows, format)


def _items(text: str) -> list[str]:
    try:
        return next(csv.reader([text], skipinitialspace=True, strict=True), [])
    except csv.Error:
        raise InputError(
            f"--itemset {text!r} has unbalanced quotes. Write it as a line of CSV, such as "
            'tea,"salt, fine".'
        ) from None


@command(
    "tell roughly how many itemsets a few thresholds would give",
    """
    # supports from 50% down
    sqlmine estimate sales.parquet --basket order_id --item sku

    # thresholds around one that you have in mind
    sqlmine estimate baskets.dat --min-count 100 --target closed
    """,
    *(_SOURCE, *option_arguments(EstimateOptions), *FORMAT, QUIET),
)
def estimate(format: str = "table", quiet: bool = False, **given: Any) -> None:
    with Display(quiet) as progress:
        rows = sqlmine.estimate(progress=progress, **given)
    print_rows(rows, format)
