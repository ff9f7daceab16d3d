"""`sqlmine estimate`"""

import argparse

from sqlmine.cli.arguments import Parser, add_format, add_options, add_quiet, given_options
from sqlmine.cli.mine import add_source
from sqlmine.options import Options
lazy from sqlmine.api import estimate
lazy from sqlmine.cli.output import print_rows
lazy from sqlmine.cli.progress import show_progress
lazy from sqlmine.runtime.workspace import Workspace

EXAMPLES = """
# supports from 50% down
sqlmine estimate sales.parquet --basket order_id --item sku

# thresholds around one that you have in mind
sqlmine estimate baskets.dat --min-count 100 --target closed
"""


def configure(parser: Parser) -> None:
    add_source(parser)
    search = "min_support min_count target min_size max_size require_item exclude_item group_by"
    add_options(parser, "source", *search.split(), "min_group_size")
    add_options(parser, "memory_limit", "threads", "work_dir")
    add_format(parser)
    add_quiet(parser)


def run(args: argparse.Namespace) -> None:
    options = Options.parse(given_options(args), needs_threshold=False)

    with (
        show_progress(args.quiet) as progress,
        Workspace(options, progress, whole_process=True) as workspace,
    ):
        rows = estimate.run(args.source, workspace)
    print_rows(rows, args.format)
