"""`sqlmine publish`"""

import argparse

import sqlmine
from sqlmine.cli.arguments import Parser, add_options, add_result
from sqlmine.cli.terminal import escape_control_chars

EXAMPLES = """
# after a run ended with "The result is kept in ..."
sqlmine publish weekly --db shop.duckdb --wait 10m
"""


def configure(parser: Parser) -> None:
    add_result(parser)
    add_options(parser, "wait")


def run(args: argparse.Namespace) -> None:
    result = sqlmine.publish(args.name, args.db, args.schema, wait=args.wait)
    print(escape_control_chars(f"Published {result.name} in {result.location}."))
