"""`sqlmine mine`"""

import argparse
import threading
from contextlib import suppress
from importlib import import_module

from sqlmine.cli.arguments import (
    DEFAULT_DATABASE,
    Parser,
    add_json,
    add_options,
    add_quiet,
    given_options,
)
from sqlmine.options import Options
lazy from sqlmine.api import mine
lazy from sqlmine.cli.output import print_json
lazy from sqlmine.cli.progress import show_progress
lazy from sqlmine.cli.summary import print_summary
lazy from sqlmine.runtime.workspace import Workspace

EXAMPLES = """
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
"""


def configure(parser: Parser) -> None:
    add_source(parser)
    add_options(parser)
    add_json(parser)
    add_quiet(parser)


def add_source(parser: Parser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a file, a folder, a glob or - for stdin; with --db, a table, a view or a SELECT",
    )


def run(args: argparse.Namespace) -> None:
    given = given_options(args)
    if not {"db", "out_parquet"} & given.keys():
        given.setdefault("out", DEFAULT_DATABASE)
    options = Options.parse(given)

    if options.algorithm == "lcm":
        threading.Thread(target=_load_kernels, daemon=True).start()
    with (
        show_progress(args.quiet) as progress,
        Workspace(options, progress, whole_process=True) as workspace,
    ):
        result = mine.run(args.source, workspace)
    if args.json:
        print_json(result.summary())
    else:
        print_summary(result, options)


def _load_kernels() -> None:
    """Import Numba while the source is opened. If that fails, the run's own import says why."""
    with suppress(Exception):
        import_module("sqlmine.miners.lcm")
