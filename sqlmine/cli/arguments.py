"""Arguments that commands share. Those of a run are generated from the fields of `Options`."""

import argparse
import textwrap
from collections.abc import Sequence
from dataclasses import Field, fields
from functools import partial
from typing import Any, NoReturn

from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import Options, flag

DEFAULT_DATABASE = "results.duckdb"


class Parser(argparse.ArgumentParser):
    """Raises InputError where argparse would print its usage and exit."""

    def __init__(self, prog: str, description: str, examples: str) -> None:
        super().__init__(
            prog,
            description=description,
            epilog="examples:\n" + textwrap.indent(examples.strip(), "  "),
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=32),
            allow_abbrev=False,  # a new option must not change what a scheduled command means
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")

    def read(self, arguments: Sequence[str]) -> argparse.Namespace:
        operands = (argparse.HelpFormatter("")._format_args(a, a.dest) for a in self._operands())
        self.usage = self.usage or " ".join([self.prog, *operands, "[options]"])
        args, extra = self.parse_known_intermixed_args(arguments)
        for word in extra:
            if word.startswith("-"):
                name = word.partition("=")[0]
                nearest = did_you_mean(name, self._option_string_actions)
                raise InputError(f"{self.prog} has no option {name}.{nearest}")
        if extra:
            self.error(f"{extra[0]!r} is one argument too many. Put a glob or a SELECT in quotes")
        return args

    def _operands(self) -> list[argparse.Action]:
        return [action for action in self._actions if not action.option_strings]


def add_options(parser: Parser, *wanted: str) -> None:
    """Add fields of `Options`, named singly or by section; with no names, all of them."""
    sections: dict[str, Any] = {}
    for option in fields(Options):
        section = option.metadata["section"]
        if wanted and option.name not in wanted and section not in wanted:
            continue
        if section not in sections:
            sections[section] = parser.add_argument_group(section)
        kind: dict[str, Any] = {"action": "append" if option.default == () else "store"}
        kind["metavar"] = option.metadata["metavar"]
        sections[section].add_argument(
            flag(option.name),
            default=None,
            help=describe(option).replace("%", "%%"),
            **({"action": "store_true"} if option.default is False else kind),
        )


def describe(option: Field[Any]) -> str:
    if option.default == ():
        return f"{option.metadata['help']} (repeatable)"
    if option.default is None or option.default is False:
        return option.metadata["help"]
    default = f"{option.default:,}" if isinstance(option.default, int) else option.default
    return f"{option.metadata['help']} (default: {default})"


def given_options(args: argparse.Namespace) -> dict[str, Any]:
    """The fields of `Options` that were typed, ready for `Options.parse` or an API function."""
    typed = {option.name: getattr(args, option.name, None) for option in fields(Options)}
    return {name: value for name, value in typed.items() if value is not None}


def add_result(parser: Parser, *, name: bool = True) -> None:
    """NAME, --db and --schema: where a stored result is."""
    if name:
        parser.add_argument("name", metavar="NAME", help="the name of a stored result")
    parser.add_argument(
        "--db",
        metavar="FILE|URL",
        default=DEFAULT_DATABASE,
        help=f"the database that holds the results (default: {DEFAULT_DATABASE})",
    )
    parser.add_argument("--schema", metavar="NAME", help="schema of the result relations")


def add_format(parser: Parser) -> None:
    """--format and --json, both stored in `args.format` for `print_rows`."""
    parser.add_argument(
        "--format", choices=["table", "csv", "json"], default="table", help="(default: table)"
    )
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="same as --format json"
    )


def add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON summary")


def add_quiet(parser: Parser) -> None:
    parser.add_argument("--quiet", "-q", action="store_true", help="show no progress")
