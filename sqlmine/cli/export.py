"""`sqlmine export`"""

import argparse
import sys

from sqlmine.cli.arguments import Parser
from sqlmine.cli.session import add_result_session, open_result_session
from sqlmine.cli.terminal import escape_control_chars
from sqlmine.errors import InputError, counted
lazy from sqlmine.analysis.export import export_rows
lazy from sqlmine.cli.output import data_sink

EXAMPLES = """
sqlmine export sales --out itemsets.parquet
sqlmine export sales --what rules --out rules.csv
sqlmine export sales --format fimi | head
"""


def configure(parser: Parser) -> None:
    parser.add_argument(
        "--out", "-o", metavar="FILE", default="-", help="the file to replace (default: stdout)"
    )
    parser.add_argument(
        "--what",
        metavar="RELATION",
        default="itemsets",
        help="itemsets (the default), rules, items, itemset_items or groups",
    )
    parser.add_argument(
        "--format", metavar="parquet|csv|fimi", help="(default: by FILE's suffix; csv on stdout)"
    )
    add_result_session(parser)


def run(args: argparse.Namespace) -> None:

    out = vars(args).pop("out")  # not the --out of Options, which is a database
    on_screen = out == "-" and sys.stdout.isatty()
    if on_screen and args.format == "parquet":
        raise InputError("Parquet is not for a terminal. Pass --out FILE.")
    with open_result_session(args, quiet=on_screen) as session:
        rows = export_rows(session, data_sink() if out == "-" else out, args.what, args.format)
    if out != "-":
        print(escape_control_chars(f"Wrote {counted(rows, 'row')} to {out}."))
