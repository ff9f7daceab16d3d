"""Writes names and constants into SQL, and finds the parameters and file paths in it."""

import glob
import re
from collections.abc import Callable, Container, Mapping
from pathlib import Path

from sqlmine.errors import InputError

# Everything in which a `$name` is no parameter, and a semicolon no end, comes first.
_TOKENS = re.compile(
    r"""(?P<comment>--[^\n]* | /\*.*?\*/) | "[^"]*" | [eE]'(?:[^'\\]|\\.|'')*' | '(?:[^']|'')*'
    | \w[\w$]* | (?P<tag>\$\w*\$).*?(?P=tag) | \$(?P<name>\w+) | (?P<end>;)""",
    re.VERBOSE | re.DOTALL,
)
_FILES = re.compile(
    r"""(?P<reader>(?:read_\w+|(?:parquet|sqlite|delta|iceberg)_scan|glob)\s*\(\s*
        | (?:FROM|JOIN)\s*
            (?=['"](?:[^'"]|'')*\.(?:[ct]sv|parquet|(?:nd)?jsonl?)(?:\.gz|\.zst)?['"]))
    (?P<files>'(?:[^']|'')*' | (?<!\()"[^"]*" | \$\w+
        | \[(?:\s*(?:'(?:[^']|'')*'|\$\w+)\s*,?)+\s*\])
    | DISTINCT\s+FROM | """
    + _TOKENS.pattern,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
# Most of the words that SQL reserves are too odd for a schema; these are not.
_RESERVED = "all analyze case check default group order select table user"


def quote(*parts: str) -> str:
    """A possibly qualified identifier that is safe in both dialects."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def quote_if_needed(name: str) -> str:
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in _RESERVED.split()
    return name if plain else quote(name)


def literal(text: str) -> str:
    """A string constant that is safe in both dialects, for statements that cannot bind values."""
    return "'" + text.replace("'", "''") + "'"


def parameter_names(sql: str) -> set[str]:
    """The name of each `$name` outside quotes and comments."""
    return {token["name"] for token in _TOKENS.finditer(sql) if token["name"]}


def replace_parameters(sql: str, replacements: Mapping[str, str]) -> str:
    """The statement with other SQL in place of these parameters."""
    return respell_parameters(sql, replacements, replacements.__getitem__)


def respell_parameters(sql: str, names: Container[str], spell: Callable[[str], str]) -> str:
    """The statement with `spell(name)` in place of each use of these parameters, in order."""
    return _TOKENS.sub(lambda t: spell(t["name"]) if t["name"] in names else t[0], sql)


def paths_from(folder: Path, sql: str, values: Mapping[str, object]) -> str:
    """The statement with the relative paths of the files that it reads starting from `folder`."""

    def anchored(token: re.Match[str]) -> str:
        path = values.get(token["name"]) if token["name"] else token[0][1:-1].replace("''", "'")
        is_text = token["name"] or token[0].startswith(("'", '"'))
        if not (is_text and isinstance(path, str)) or re.match(r"[/~]|\w+://", path):
            return token[0]
        return literal(f"{glob.escape(str(folder))}/{path}")

    def replace(token: re.Match[str]) -> str:
        files = token["files"]
        return token["reader"] + _TOKENS.sub(anchored, files) if files else token[0]

    return _FILES.sub(replace, sql)


def single_statement(sql: str) -> str:
    """The statement without its semicolon. A second one is refused."""
    end = next((token.start() for token in _TOKENS.finditer(sql) if token["end"]), len(sql))
    rest = _TOKENS.sub(lambda token: "" if token["comment"] else token[0], sql[end:])
    if rest.strip("; \t\r\n"):
        raise InputError("The query must be a single SELECT.")
    return sql[:end]
