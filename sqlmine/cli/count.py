"""`sqlmine count`"""

import argparse
import csv
from contextlib import ExitStack

from sqlmine.cli.arguments import Parser, add_format, add_options, add_quiet, given_options
from sqlmine.cli.mine import add_source
from sqlmine.errors import InputError
from sqlmine.options import Options
lazy from sqlmine.api import count
lazy from sqlmine.cli.output import print_rows
lazy from sqlmine.cli.progress import show_progress
lazy from sqlmine.runtime.workspace import Workspace

EXAMPLES = """
sqlmine count baskets.dat --itemset 39,48 --itemset 39

# one itemset a line, counted in each store
sqlmine count sales.csv --basket order_id --item sku --group-by store \\
    --itemsets wanted.csv --format csv

# which orders hold both?
sqlmine count sales.csv --basket order_id --item sku --itemset tea,milk \\
    --show-baskets
"""


def configure(parser: Parser) -> None:
    add_source(parser)
    section = parser.add_argument_group("what to count")
    given = section.add_mutually_exclusive_group(required=True)
    given.add_argument(
        "--itemset",
        metavar="X,Y,...",
        action="append",
        help="items between commas, quoted as in CSV (repeatable)",
    )
    given.add_argument(
        "--itemsets",
        metavar="FILE",
        help="one itemset a line, or Parquet with the list column items",
    )
    section.add_argument(
        "--show-baskets", action="store_true", help="list the baskets that hold each itemset"
    )
    add_options(parser, "source", "group_by", "memory_limit", "threads", "work_dir")
    add_format(parser)
    add_quiet(parser)


def run(args: argparse.Namespace) -> None:
    options = Options.parse(given_options(args), needs_threshold=False)
    itemsets = [_items(text) for text in args.itemset] if args.itemset else args.itemsets
    if args.source == itemsets == "-":
        raise InputError("SOURCE and --itemsets cannot both be stdin. Put one in a file.")

    with ExitStack() as stack:
        with show_progress(args.quiet) as progress:
            workspace = stack.enter_context(Workspace(options, progress, whole_process=True))
            counting = count.run(args.source, itemsets, workspace, show_baskets=args.show_baskets)
            rows = stack.enter_context(counting)
        print_rows(rows, args.format)


def _items(text: str) -> list[str]:
    try:
        return next(csv.reader([text], skipinitialspace=True, strict=True), [])
    except csv.Error:
        raise InputError(
            f"--itemset {text!r} has unbalanced quotes. Write it as a line of CSV, such as "
            'tea,"salt, fine".'
        ) from None
