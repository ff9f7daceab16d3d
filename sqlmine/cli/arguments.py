"""How commands are declared and read. A command gets what was typed as keywords, and no more."""

import argparse
import inspect
import re
import shlex
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import sqlmine
from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import flag
from sqlmine.options.keywords import describe, options_in

_EXAMPLES = """
sqlmine mine baskets.dat --min-count 100
sqlmine mine sales.parquet --basket order_id --item sku --min-support 1%
sqlmine mine --help
"""
# A suggested way to read a source replaces all of these.
_LAYOUT_OPTIONS = ["layout", "basket", "item", "ignore_column", "item_separator"]
_LAYOUT_OPTIONS += ["header", "skip_lines", "delimiter"]


class Argument:
    """What `add_argument` takes, and the section of the help to list it in."""

    def __init__(self, names: str, metavar: str | None, help: str, section: str = "", **more: Any):
        self.names, self.section = names.split(), section
        kind = {"metavar": metavar} if metavar else {"nargs": 0, "const": True}
        self.settings = {"help": help.replace("%", "%%"), "action": _Once, **kind, **more}


@dataclass(frozen=True)
class Command:
    name: str
    about: str
    examples: str
    arguments: Sequence[Argument]
    function: Callable[..., int | None]  # it may return an exit status

    def run(self, given: dict[str, Any]) -> int:
        try:
            return self.function(**given) or 0
        except InputError as error:
            if "source" in given:
                completed = partial(self._whole_line, given)
                error.args = (re.sub(r"(?m)^  (--[a-z].*)", completed, error.message),)
            raise

    def _whole_line(self, given: dict[str, Any], suggested: re.Match[str]) -> str:
        """The reading options that a refusal suggests, with the rest of what was typed."""
        words = shlex.split(suggested[1])
        operands = [each.names[0] for each in self.arguments if each.names[0][0] != "-"]
        for name, value in given.items():
            if name not in (*operands, *_LAYOUT_OPTIONS) and flag(name) not in words:
                for each in value if isinstance(value, list) else [value]:
                    words += [flag(name)] if each is True else [flag(name), each]
        return "  " + shlex.join(
            ["sqlmine", self.name, *(given[name] for name in operands), *words]
        )


def command(about: str, examples: str, *arguments: Argument) -> Callable[..., Command]:
    """Makes a function the command of the same name."""
    examples = inspect.cleandoc(examples)
    return lambda function: Command(function.__name__, about, examples, arguments, function)


def option_arguments(keywords: type) -> list[Argument]:
    """The arguments for a class of options/keywords.py."""
    return [
        Argument(
            flag(option.name),
            option.metadata["metavar"],
            describe(option),
            option.metadata["section"],
            action="append" if option.default == () else _Once,
        )
        for option in options_in(keywords)
    ]


def assignments(option: str, typed: Sequence[str]) -> dict[str, str]:
    """The values of a repeatable NAME=VALUE option."""
    pairs = [each.partition("=") for each in typed]
    values = {name: value for name, equals, value in pairs if name and equals}
    if len(values) < len(pairs):
        raise InputError(f"{option} takes NAME=VALUE, and each NAME only once.")
    return values


class _Once(argparse.Action):
    """Stores a value, where argparse would let a second one replace it without a word."""

    def __call__(self, parser: Any, namespace: Any, values: Any, typed: str | None = None) -> None:
        if self.dest in namespace and self.const is not True:
            raise InputError(f"{flag(self.dest)} is given twice, and takes one value. Keep one.")
        setattr(namespace, self.dest, values if self.const is None else self.const)


class _Parser(argparse.ArgumentParser):
    """Raises InputError where argparse would print its usage and exit."""

    def __init__(self, examples: str, **settings: Any) -> None:
        super().__init__(
            epilog="examples:\n" + textwrap.indent(examples.strip(), "  "),
            formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=32),
            allow_abbrev=False,  # a new option must not change what a scheduled command means
            argument_default=argparse.SUPPRESS,
            **settings,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def parse(commands: Mapping[str, Command], argv: Sequence[str]) -> tuple[Command, dict[str, Any]]:
    top = _Parser(_EXAMPLES, prog="sqlmine", description=sqlmine.__doc__)
    top.add_argument("--version", action="version", version=f"sqlmine {sqlmine.__version__}")
    parsers = top.add_subparsers(title="commands", metavar="COMMAND", parser_class=_Parser)
    for name, each in commands.items():
        about = f"{each.about[0].upper()}{each.about[1:]}."
        parsers.add_parser(name, help=each.about, description=about, examples=each.examples)
    if not argv:
        top.print_help(sys.stderr)
        raise SystemExit(InputError.exit_status)
    name, known = argv[0], f"The commands are {', '.join(commands)}."
    if name.startswith("-"):
        top.parse_known_args([name])
        raise InputError(f"The command comes first. {known}")
    if name not in commands:
        raise InputError(f"There is no command {name!r}.{did_you_mean(name, commands)} {known}")
    return commands[name], _read(parsers.choices[name], commands[name].arguments, argv[1:])


def _read(parser: _Parser, arguments: Sequence[Argument], typed: Sequence[str]) -> dict[str, Any]:
    titles = dict.fromkeys(each.section for each in arguments if each.section)
    sections = {"": parser, **{title: parser.add_argument_group(title) for title in titles}}
    for each in arguments:
        sections[each.section].add_argument(*each.names, **each.settings)
    shapes = {None: "{}", "?": "[{}]", "*": "[{} ...]", "+": "{} ..."}
    operands = [each.settings for each in arguments if each.names[0][0] != "-"]
    usage = [shapes[each.get("nargs")].format(each["metavar"]) for each in operands]
    parser.usage = " ".join([parser.prog, *usage, "[options]"])
    given, extra = parser.parse_known_intermixed_args(typed)
    for name in (word.partition("=")[0] for word in extra if word.startswith("-")):
        nearest = did_you_mean(
            name, (each.names[0] for each in arguments if each.names[0][0] == "-")
        )
        raise InputError(f"{parser.prog} has no option {name}.{nearest}")
    if extra:
        parser.error(f"{extra[0]!r} is one argument too many. Put a glob or a SELECT in quotes")
    return vars(given)


QUIET = Argument("--quiet -q", None, "show no progress")
JSON = Argument("--json", None, "print one JSON summary")
FORMAT = (
    Argument("--format", "table|csv|json", "(default: table)", choices=["table", "csv", "json"]),
    Argument("--json", None, "same as --format json", dest="format", const="json"),
)
