"""`sqlmine related`"""

import argparse

from sqlmine.cli.arguments import Parser, add_format
from sqlmine.cli.session import add_result_session, open_result_session
from sqlmine.cli.terminal import complain
lazy from sqlmine.analysis.related import find_related
lazy from sqlmine.cli.output import print_rows

EXAMPLES = """
sqlmine related sales pasta
sqlmine related sales pasta tomato-sauce --by confidence --limit 5
sqlmine related stores beer --db shop.duckdb --group store=south --format csv
"""

_TABLE_ROWS = 20


def configure(parser: Parser) -> None:
    add_result_session(parser)
    parser.add_argument("items", metavar="ITEM", nargs="+", help="items that are in the basket")
    parser.add_argument(
        "--by", metavar="lift|confidence|count", default="lift", help="ranking (default: lift)"
    )
    parser.add_argument(
        "--limit",
        metavar="N",
        help=f"most rows for each group (default: {_TABLE_ROWS} in a table, else all)",
    )
    add_format(parser)


def run(args: argparse.Namespace) -> None:

    limit = args.limit or (_TABLE_ROWS if args.format == "table" else None)
    with open_result_session(args) as session:
        rows, total = find_related(session, args.items, args.by, limit)
    print_rows(rows, args.format)
    if not total:
        complain("No stored itemset holds these items and another. Mine with a lower threshold.")
    elif "least_count" in rows.column_names:
        complain(
            "This result leaves some itemsets out, so these are lower bounds. For exact figures "
            "use sqlmine count, or mine all or closed itemsets without filters."
        )
    if rows.num_rows < total and not args.limit:
        complain(f"Showing {rows.num_rows:,} of {total:,} rows. For more, raise --limit.")
