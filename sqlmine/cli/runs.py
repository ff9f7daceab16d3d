"""`sqlmine runs`"""

import argparse
lazy import json

import sqlmine
from sqlmine.cli.arguments import Parser, add_format, add_result
lazy from sqlmine.cli.output import print_json, print_rows

EXAMPLES = """
sqlmine runs
sqlmine runs weekly --db postgresql://host/shop --limit 1 --json
"""

_TABLE_COLUMNS = ["run_id", "name", "status", "started_at", "baskets", "itemsets", "rules", "error"]


def configure(parser: Parser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="show only the runs of this name")
    add_result(parser, name=False)
    parser.add_argument("--limit", metavar="N", type=int, help="show only the N newest")
    add_format(parser)


def run(args: argparse.Namespace) -> None:

    runs = sqlmine.runs(args.name, args.db, args.schema, limit=args.limit)
    if args.format == "json":
        nested = ("options", "group_columns", "phase_seconds")
        print_json(
            [row | {key: json.loads(row[key]) for key in nested} for row in runs.to_pylist()]
        )
    else:
        print_rows(runs.select(_TABLE_COLUMNS) if args.format == "table" else runs, args.format)
