"""`sqlmine drop`"""

import argparse

import sqlmine
from sqlmine.cli.arguments import Parser, add_options, add_result
from sqlmine.cli.terminal import escape_control_chars

EXAMPLES = """
sqlmine drop sales
sqlmine drop weekly --db postgresql://host/shop --schema mining
"""


def configure(parser: Parser) -> None:
    add_result(parser)
    add_options(parser, "wait")


def run(args: argparse.Namespace) -> None:
    sqlmine.drop(args.name, args.db, args.schema, wait=args.wait)
    print(escape_control_chars(f"Dropped {args.name}."))
