"""Which column plays which part, from the options and the names that a source has."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import Options

LAYOUT_CHOICES = (
    "Pass --basket COL --item COL for one item a row, --item COL for a column of lists, "
    "--layout wide for one column an item or attribute, or --layout baskets for a text file "
    "with one basket a line and no header."
)


@dataclass(frozen=True)
class Roles:
    """Column names as the source spells them."""

    groups: tuple[str, ...]
    keys: tuple[str, ...]
    items: tuple[str, ...]  # one, unless the layout is wide
    weight: str | None
    time: str | None
    wide: bool

    @property
    def fixed(self) -> dict[str, str]:
        """The source's name for each column of a `Source` but the item."""
        return {
            **{f"group_{position}": name for position, name in enumerate(self.groups)},
            **{f"basket_{position}": name for position, name in enumerate(self.keys)},
            **({"time": self.time} if self.time else {}),
            **({"weight": self.weight} if self.weight else {}),
        }

    @property
    def used(self) -> list[str]:
        return list(dict.fromkeys([*self.fixed.values(), *self.items]))


def named_columns(options: Options) -> list[str]:
    named = [*options.group_by, *options.basket, options.item, options.weight, options.time]
    return [name for name in named if name]


def normalize_name(name: str) -> str:
    """The same for `order_id`, `Order ID` and `ORDER-ID`."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(wanted: str, names: Sequence[str], label: str) -> str:
    found = [name for name in names if name == wanted]
    found = found or [name for name in names if normalize_name(name) == normalize_name(wanted)]
    if len(found) > 1:
        raise InputError(
            f"{label} has {len(found)} columns that could be {wanted!r}: {_listed(found)}. "
            "Give each a name of its own."
        )
    if not found:
        raise InputError(
            f"{label} has no column {wanted!r}.{did_you_mean(wanted, names)} "
            f"Its columns are {_listed(names)}."
        )
    return found[0]


def assign_roles(
    names: Sequence[str], options: Options, label: str, implied: str | None = None
) -> Roles:
    def find(wanted: str) -> str:
        return find_column(wanted, names, label)

    _refuse_conflicts(options)
    if implied == "baskets" and (named_columns(options) or options.layout == "wide"):
        raise InputError(
            f"{label} holds plain baskets and has no columns. Drop --layout and the options that "
            "name columns, or give a table with a header."
        )
    layout = options.layout or (None if options.item else implied)
    groups, keys = tuple(map(find, options.group_by)), tuple(map(find, options.basket))
    weight = find(options.weight) if options.weight else None
    time = find(options.time) if options.time else None
    if layout == "wide":
        taken = {*groups, *keys, weight, time, ""}  # an index column is saved without a name
        items = tuple(name for name in names if name not in taken)
        if len(set(items)) < len(items):
            find(next(name for name in items if items.count(name) > 1))
        if not items:
            raise InputError(f"{label} has no columns left for items. Check --layout wide.")
    elif options.item:
        items = (find(options.item),)
    elif len(names) == 1:
        items = (names[0],)
    elif keys or time:
        raise InputError(f"Pass --item COL too. The columns of {label} are {_listed(names)}.")
    else:
        raise InputError(
            f"The layout of {label} is not clear. {LAYOUT_CHOICES} "
            f"Its columns are {_listed(names)}."
        )
    if items[0] in keys:
        raise InputError(f"{items[0]!r} cannot be both --basket and --item. Change one of them.")
    return Roles(groups, keys, items, weight, time, layout == "wide")


def _refuse_conflicts(options: Options) -> None:
    if options.layout == "wide" and options.item:
        raise InputError("With --layout wide every other column holds items. Drop --item.")
    if options.layout == "long" and not (options.item and (options.basket or options.time)):
        raise InputError("--layout long needs --basket COL and --item COL.")
    if options.time and options.weight:
        raise InputError("A window of events has no weight. Drop --weight or --time.")


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:20])
    return shown + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")
