"""What `related`, `export` and `report` share: the way to a stored result."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from sqlmine.cli.arguments import Parser, add_options, add_quiet, add_result, given_options
from sqlmine.errors import InputError
lazy from sqlmine.analysis.inquiry import Inquiry, inquire
lazy from sqlmine.cli.progress import show_progress


def add_inquiry(parser: Parser) -> None:
    add_result(parser)
    parser.add_argument(
        "--group",
        metavar="COL=VALUE",
        action="append",
        default=[],
        help="only the groups with this value, or NULL (repeat for other columns)",
    )
    add_quiet(parser)
    add_options(parser, "memory_limit", "threads", "work_dir")


@contextmanager
def open_inquiry(args: argparse.Namespace, *, quiet: bool = False) -> Iterator[Inquiry]:

    group: dict[str, str | None] = {}
    for choice in args.group:
        column, equals, value = choice.partition("=")
        if not equals or column in group:
            raise InputError(f"--group must be COL=VALUE, once for a column, not {choice!r}.")
        group[column] = None if value == "NULL" else value
    options = given_options(args)
    with (
        show_progress(args.quiet or quiet) as progress,
        inquire(options.pop("name"), progress, True, group=group, **options) as inquiry,
    ):
        yield inquiry
