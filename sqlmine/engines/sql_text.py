"""Writes names and constants into SQL, and finds the `$name` parameters in it."""

import re
from collections.abc import Mapping

from sqlmine.errors import InputError

# Everything in which a `$name` is no parameter, and a semicolon no end, comes first.
_TOKENS = re.compile(
    r"""(?P<comment>--[^\n]* | /\*.*?\*/) | "[^"]*" | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | \w[\w$]*
    | (?P<tag>\$\w*\$).*?(?P=tag) | \$(?P<name>\w+) | (?P<end>;)""",
    re.VERBOSE | re.DOTALL,
)


def quote(*parts: str) -> str:
    """A possibly qualified identifier that is safe in both dialects."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def literal(text: str) -> str:
    """A string constant that is safe in both dialects, for statements that cannot bind values."""
    return "'" + text.replace("'", "''") + "'"


def parameter_names(sql: str) -> set[str]:
    """The name of each `$name` outside quotes and comments."""
    return {token["name"] for token in _TOKENS.finditer(sql) if token["name"]}


def replace_parameters(sql: str, replacements: Mapping[str, str]) -> str:
    """The statement with other SQL in place of these parameters."""
    return _TOKENS.sub(lambda token: replacements.get(token["name"], token[0]), sql)


def single_statement(sql: str) -> str:
    """The statement without its semicolon. A second one is refused."""
    end = next((token.start() for token in _TOKENS.finditer(sql) if token["end"]), len(sql))
    rest = _TOKENS.sub(lambda token: "" if token["comment"] else token[0], sql[end:])
    if rest.strip("; \t\r\n"):
        raise InputError("The query must be a single SELECT.")
    return sql[:end]
