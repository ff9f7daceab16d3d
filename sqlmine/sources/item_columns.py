"""Which columns are one-hot and give the item `column`, and which give `column=value`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.advice import Unclear
from sqlmine.sources.signs import AS_IT_IS, LEAST_ROWS, is_as_meant

MISSING = "?"
ENOUGH_VALUES = 64  # more distinct values than any kind of flag has
# These patterns mean the same to Python, Arrow, DuckDB and PostgreSQL. They are in lower case.
NUMBER = "^[-+]?[.,]?[0-9][0-9.,]*(e[-+]?[0-9]+)?$"
YES = "^([+]?[0.,]*[1-9][0-9.,]*(e[-+]?[0-9]+)?|true|t|yes|y|x)$"
NO = "^((-[0-9.,]+|[+]?[0.,]+)(e[-+]?[0-9]+)?|false|f|no|n|na|nan|null|none|[-?]|)$"
_SURE_FLAGS = {"1", "0", "true", "false"}
# These are also common codes of categories, so in a wide table they are flags only if all are.
_MAYBE_FLAGS = ({"t", "f"}, {"yes", "no"}, {"y", "n"}, {"x"})
_ZERO_OR_ONE = re.compile(r"([01])(?:\.0*|,00?)?(?:e[-+]?0+)?")


@dataclass(eq=False)
class Column:
    """What has been seen of one column."""

    name: str
    counts: Counter[str] = field(default_factory=Counter)  # of some values, by their `_meaning`
    empty: int = 0

    def see(self, value: str | None, count: int) -> None:
        if value and value != MISSING:
            self.counts[_meaning(value)] += count
        else:
            self.empty += count

    @property
    def values(self) -> set[str]:
        return set(self.counts)

    @property
    def words(self) -> set[str]:
        """The values that say neither yes nor no."""
        return {value for value in self.counts if not re.match(f"{YES}|{NO}", value)}

    @property
    def is_flag(self) -> bool:
        return self.values <= _SURE_FLAGS or self.values == {"t"}

    @property
    def may_be_flag(self) -> bool:
        return self.is_flag or any(self.values <= kind for kind in _MAYBE_FLAGS)

    @property
    def is_spoiled_flag(self) -> bool:
        """Whether it is a flag but for one word, such as n/a or a unit."""
        strays = self.values - _SURE_FLAGS
        return len(strays) == 1 < len(self.values) and not re.match(NUMBER, min(strays))

    @property
    def is_id(self) -> bool:
        return not self.empty and LEAST_ROWS <= len(self.counts) == self.counts.total()

    @property
    def absent(self) -> int:
        return self.empty + self.counts["0"]


@lru_cache(1024)
def _meaning(value: str) -> str:
    number = _ZERO_OR_ONE.fullmatch(value.lower())
    return number[1] if number else value.lower()


def one_hot_columns(
    columns: list[Column], layout: str | None, label: str, workspace: Workspace
) -> set[str]:
    """The names of the columns that say whether an item is present."""
    options = workspace.options
    ids = [] if is_as_meant(options) else [column.name for column in columns if column.is_id]
    rest = [column for column in columns if column.name not in ids]
    if ids and rest and (layout == "onehot" or all(column.may_be_flag for column in rest)):
        raise Unclear(
            f"Column {ids[0]!r} of {label} is different in every row, so it is no item. "
            f"{AS_IT_IS} To leave it out, pass:",
            ignore_column=(*options.ignore_column, *ids),
        )
    if layout == "onehot":
        for column in columns:
            if words := column.words - {_meaning(column.name)}:
                raise not_one_hot(column.name, min(words), label)
    if layout == "onehot" or all(column.may_be_flag for column in columns):
        return {column.name for column in columns}
    if not is_as_meant(options):
        _refuse_nearly_one_hot(rest, (*options.ignore_column, *ids), label)
    flags = {column.name for column in columns if column.values and column.is_flag}
    if flags:
        workspace.progress.warn(
            f"{label} mixes one-hot columns with others, whose items are written column=value, "
            f"such as {next(column.name for column in columns if not column.is_flag)!r}."
        )
    return flags


def _refuse_nearly_one_hot(columns: list[Column], ignored: tuple[str, ...], label: str) -> None:
    """Refuses a wide table whose cells are quantities, column names, or flags with a stray word."""
    others = [column for column in columns if column.values and not column.is_flag]
    named = [c for c in others if c.words == {_meaning(c.name)} and len(c.values) <= 2]
    numeric = [c for c in others if c.absent and all(re.match(NUMBER, v) for v in c.values)]
    spoiled = [column for column in others if column.is_spoiled_flag and column not in named]
    mostly_flags = 2 * (len(others) - len(spoiled)) <= len(columns)
    # Codes of categories may start at 0 too, but a quantity is absent from many baskets.
    sparse = sum(5 * c.absent - 2 * (c.empty + c.counts.total()) for c in numeric) > 0
    if spoiled and mostly_flags:
        raise not_one_hot(spoiled[0].name, min(spoiled[0].values - _SURE_FLAGS), label)
    amounts = named + (numeric if sparse or (mostly_flags and numeric == others) else [])
    strays = tuple(column.name for column in others if column not in amounts)
    if amounts and 4 * len(strays) <= len(columns):
        raise Unclear(
            f"{label} looks one-hot, but column {amounts[0].name!r} holds "
            f"{max(amounts[0].values - _SURE_FLAGS)[:60]!r}. {AS_IT_IS} If a number above 0 or "
            "the column's name means that the item is present, pass:",
            layout="onehot",
            ignore_column=(*ignored, *strays),
        )


def not_one_hot(name: str, value: str, label: str) -> InputError:
    return InputError(
        f"{label} is one-hot, but column {name!r} holds {value[:60]!r}, which is no number, yes or "
        "no. Correct that cell. If the column holds no item, name it with --ignore-column."
    )


def refuse_nested(schema: pa.Schema, names: Sequence[str], label: str) -> None:
    for name in names:
        if pa.types.is_nested(schema.field(name).type):
            raise InputError(
                f"Column {name!r} of {label} is nested. For a column of lists, pass --item "
                "instead of --layout."
            )
