"""The wide layout: a one-hot column gives the item `column`, any other `column=value`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace

MISSING = "?"
_PRESENT = {"1", "true", "t", "yes", "y", "x"}
_SURE_FLAGS = {"1", "0", "true", "false"}
# These are also common codes of categories, so they are flags only where all columns are.
_MAYBE_FLAGS = ({"t", "f"}, {"yes", "no"}, {"y", "n"}, {"x"})
_ZERO_OR_ONE = re.compile(r"([01])(?:\.0*|,00?)?(?:e[-+]?0+)?")
# More distinct values than any kind of flag has.
ENOUGH_VALUES = 64


@dataclass
class Column:
    name: str
    counts: Counter[str] = field(default_factory=Counter)  # of some values, by their `_meaning`
    spellings: set[str] = field(default_factory=set)  # the same, as the source has them

    def see(self, value: str | None, count: int) -> None:
        if value and value != MISSING:
            self.spellings.add(value)
            self.counts[_meaning(value)] += count

    @property
    def values(self) -> set[str]:
        return set(self.counts)

    @property
    def is_flag(self) -> bool:
        return self.values <= _SURE_FLAGS or self.values == {"t"}

    @property
    def is_spoiled_flag(self) -> bool:
        """A flag but for one word, such as n/a or a unit."""
        strays = self.values - _SURE_FLAGS
        return len(strays) == 1 < len(self.values) and not min(strays).lstrip("-").isdecimal()


@lru_cache(1024)
def _meaning(value: str) -> str:
    number = _ZERO_OR_ONE.fullmatch(value.lower())
    return number[1] if number else value.lower()


def means_present(columns: list[Column], flags: set[str]) -> list[str]:
    """The values with which the one-hot columns say yes."""
    spellings = {"1"}.union(*(column.spellings for column in columns if column.name in flags))
    return sorted(value for value in spellings if _meaning(value) in _PRESENT)


def one_hot_columns(columns: list[Column], label: str, workspace: Workspace) -> set[str]:
    """The names of the columns that say whether an item is present."""
    others = [column for column in columns if not column.is_flag]
    if all(any(column.values <= kind for kind in _MAYBE_FLAGS) for column in others):
        return {column.name for column in columns}
    flags = {column.name for column in columns if column.values and column.is_flag}
    spoiled = [column for column in others if column.is_spoiled_flag]
    mostly_flags = 2 * (len(flags) + len(spoiled)) >= len(flags) + len(others)
    # Codes of categories may start at 0 too, but quantities are 0 most of the time.
    mostly_zeros = sum(2 * column.counts["0"] - column.counts.total() for column in others) > 0
    quantities = all(column.counts["0"] for column in others) and (mostly_flags or mostly_zeros)
    if quantities or (spoiled and mostly_flags):
        column = (spoiled or others)[0]
        raise InputError(
            f"{label} looks one-hot, but column {column.name!r} holds "
            f"{min(column.values - _SURE_FLAGS)[:60]!r}. Leave only 0 and 1 in it, write "
            "categories as words, or name it with --basket if it is a key."
        )
    if flags:
        workspace.progress.note(
            f"{label} mixes one-hot columns with others, such as {others[0].name!r}, whose items "
            "are written column=value."
        )
    return flags


def refuse_nested(schema: pa.Schema, names: Sequence[str], label: str) -> None:
    for name in names:
        if pa.types.is_nested(schema.field(name).type):
            raise InputError(
                f"Column {name!r} of {label} is nested. For a column of lists, pass --item "
                "instead of --layout wide."
            )
