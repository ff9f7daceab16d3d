"""What `related`, `export` and `report` share: the way to a stored result."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from sqlmine.cli.arguments import Parser, add_options, add_quiet, add_result, given_options
from sqlmine.errors import InputError
lazy from sqlmine.analysis.session import ResultSession, result_session
lazy from sqlmine.cli.progress import show_progress


def add_result_session(parser: Parser) -> None:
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
def open_result_session(
    args: argparse.Namespace, *, quiet: bool = False
) -> Iterator[ResultSession]:

    group: dict[str, str | None] = {}
    for choice in args.group:
        column, equals, value = choice.partition("=")
        if not equals or column in group:
            raise InputError(f"--group must be COL=VALUE, once for a column, not {choice!r}.")
        group[column] = None if value == "NULL" else value
    options = given_options(args)
    with (
        show_progress(args.quiet or quiet) as progress,
        result_session(options.pop("name"), progress, True, group=group, **options) as session,
    ):
        yield session
