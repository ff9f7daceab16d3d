"""Messages are written for the command line. This rewrites their options for Python and job files.

`--layout baskets` becomes `layout="baskets"`. A line that is indented and holds a command, or only
options, becomes a call. Text in quotes, and any other indented line, is the user's and stays,
as does a shell command inside a sentence.
"""

import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import fields

from sqlmine.options.settings import Options

_OPTIONS = {option.name: option for option in fields(Options)}
# The other keywords of the API. In a job file, only those of an export are keys.
_EXPORT_KEYS = ("what", "format")
_SWITCHES = (
    "show_baskets",
    "fill",
    "fresh",
    "check",
    *(n for n, o in _OPTIONS.items() if o.default is False),
)
_RENAMED = {"param": "params", "itemset": "itemsets"}
_KEYWORDS: tuple[str, ...] = (
    "by",
    "limit",
    "old",
    "new",
    "group",
    "itemsets",
    "top",
    "into",
    "source_db",
)
_KEYWORDS += (*_RENAMED, *_SWITCHES)
_METAVARS = (option.metadata["metavar"] for option in _OPTIONS.values())
_CHOICES = "|".join(["long|baskets|onehot|wide|none", *filter(str.islower, _METAVARS)])
_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""
_PARTS = rf"""
    ^\ \ (?P<command>(?:sqlmine\ (?:mine|count|estimate)\ |--[a-z]).*)
    | ^(?:\s|LINE\ \d).* | (?<!\w){_QUOTED} | \bsqlmine\ \w+\ \S+\ --.*
    | (?<![^\s(])--(?P<name>[a-z]+(?:-[a-z]+)*)(?![\w/-]|\.\w)
      (?:\ (?P<value>{_QUOTED} | \d(?:[\d.,]*\d)?[\w%]* | \w+=\w+ | [A-Z]{{1,9}}\b(?![-'])
          | [a-z]+_\w+ | (?:{_CHOICES})\b))?
      (?P<more>(?=\ --))?
"""


def respell(message: str, *, toml: bool = False, keep: Iterable[str] = ()) -> str:
    """The message as a Python caller, or the author of a job file, would write its options.

    `keep` has what the user passed, since a message may name a path without quotes.
    """
    known = {*_OPTIONS, *_EXPORT_KEYS, *(() if toml else _KEYWORDS)}

    def spelt(part: re.Match[str]) -> str:
        if part["command"]:
            return _command(part["command"], toml)
        name, value = (part["name"] or "").replace("-", "_"), part["value"]
        if name not in known:
            return part[0]
        if name in _SWITCHES and value:
            return f"{_setting(name, [], toml)} {value}"
        return _setting(name, [value] if value else [], toml) + "," * (part["more"] is not None)

    return re.sub(
        "|".join([*map(re.escape, keep), _PARTS]), spelt, message, flags=re.VERBOSE | re.MULTILINE
    )


def _command(line: str, toml: bool) -> str:
    try:
        words = shlex.split(line)
    except ValueError:
        return f"  {line}"
    call, options = (words[1:3], words[3:]) if words[0] == "sqlmine" else ([], words)
    given: dict[str, list[str]] = {}
    while options:
        flag, joined, value = options.pop(0).partition("=")
        name = flag.removeprefix("--").replace("-", "_")
        if not joined and options and name not in _SWITCHES:
            joined, value = "=", options.pop(0)
        given.setdefault(name, []).extend([_string(value)] if joined else [])
    settings = [_setting(name, values, toml) for name, values in given.items()]
    if toml or not call:
        return "  " + ("\n  " if toml else ", ").join(settings)
    return f"  sqlmine.{call[0]}({', '.join([_string(call[1]), *settings])})"


def _setting(name: str, values: list[str], toml: bool) -> str:
    """`values` are as they stand in the message: in quotes, or else a word or a number."""
    takes_number = name not in _OPTIONS or not re.search("str|Any", str(_OPTIONS[name].type))

    def literal(value: str) -> str:
        key, equals, rest = value.partition("=")
        if takes_number and re.fullmatch(r'"?[\d.,]+"?', value):
            return value.strip('"').replace(",", "_")
        if value[0] in "'\"" or re.fullmatch("[A-Z]+", value):
            return value
        return f"{{{_string(key)}: {literal(rest)}}}" if equals else _string(value)

    spelt = ", ".join(map(literal, values))
    if name in _SWITCHES:
        spelt = "true" if toml else "True"
    elif len(values) > 1:
        spelt = f"[{spelt}]"
    if toml:
        return f"{name} = {spelt}" if spelt else name
    return f"{_RENAMED.get(name, name)}={spelt}"


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
