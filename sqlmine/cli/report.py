"""`sqlmine report`"""

import argparse

from sqlmine.cli.arguments import Parser
from sqlmine.cli.session import add_result_session, open_result_session
from sqlmine.cli.terminal import escape_control_chars
lazy from sqlmine.analysis.report import DEFAULT_LIMIT, write_report

EXAMPLES = """
sqlmine report sales
sqlmine report stores --db shop.duckdb --group store=south --out south.html
"""


def configure(parser: Parser) -> None:
    parser.add_argument("--out", "-o", metavar="FILE", help="the page (default: NAME.html)")
    parser.add_argument(
        "--limit", metavar="N", help="most itemsets, and most rules, to list (default: 6,000)"
    )
    add_result_session(parser)


def run(args: argparse.Namespace) -> None:

    out = vars(args).pop("out")  # not the --out of Options, which is a database
    with open_result_session(args) as session:
        path = write_report(session, out, args.limit or DEFAULT_LIMIT)
    print(escape_control_chars(f"Wrote {path}. Open it in a browser."))
