"""Which column plays which part, from the options and the names that a source has."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmine.errors import InputError, did_you_mean
from sqlmine.options import Options
from sqlmine.sources.advice import Unclear, listed

LAYOUT_CHOICES = (
    "Pass --basket COL --item COL for one item a row, --item COL for a column of lists, "
    "--layout baskets for one basket a line, --layout onehot for one column an item, or "
    "--layout wide for one column an attribute."
)
BY_COLUMN = ("onehot", "wide")  # the layouts whose items are named after columns
# Options that name one column, which a `Source` then has under the option's name.
_SINGLE_ROLES = ("time", "weight", "customer", "value")


@dataclass(frozen=True)
class Roles:
    """The columns of each role, as the source spells them."""

    groups: tuple[str, ...]
    keys: tuple[str, ...]
    singles: dict[str, str]  # by the name of the option
    items: tuple[str, ...]
    spread: str | None  # the layout, if a row's items are spread over columns

    @property
    def keyed(self) -> bool:
        return bool(self.keys) or "time" in self.singles

    @property
    def fixed(self) -> dict[str, str]:
        """The source's name for each column of a `Source`."""
        return {
            **{f"group_{position}": name for position, name in enumerate(self.groups)},
            **{f"basket_{position}": name for position, name in enumerate(self.keys)},
            **self.singles,
            "item": self.items[0],
        }

    @property
    def used(self) -> list[str]:
        return list(dict.fromkeys([*self.fixed.values(), *self.items]))


def named_columns(options: Options) -> list[str]:
    """The columns to which options give a role."""
    singles = (getattr(options, role) for role in ("item", *_SINGLE_ROLES))
    return [*options.group_by, *options.basket, *filter(None, singles)]


def normalize_name(name: str) -> str:
    """A form that is the same for `order_id`, `Order ID` and `ORDER-ID`."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())


def matching_columns(wanted: str, names: Sequence[str]) -> list[str]:
    found = [name for name in names if name == wanted]
    return found or [name for name in names if normalize_name(name) == normalize_name(wanted)]


def find_column(wanted: str, names: Sequence[str], label: str) -> str:
    found = matching_columns(wanted, names)
    if len(found) > 1:
        raise InputError(
            f"{label} has {len(found)} columns that could be {wanted!r}: {listed(found)}. "
            "Give each a name of its own."
        )
    if not found:
        several = "," in wanted and all(matching_columns(part, names) for part in wanted.split(","))
        hint = " Repeat the option for each column." if several else did_you_mean(wanted, names)
        raise InputError(
            f"{label} has no column {wanted!r}.{hint} Its columns are {listed(names)}."
        )
    return found[0]


def ignored_positions(names: Sequence[str], options: Options, label: str) -> set[int]:
    """The columns that --ignore-column gives by name or by number, counted from 0."""
    positions = set()
    for wanted in filter("none".__ne__, options.ignore_column):
        is_place = wanted.isdecimal() and 0 < int(wanted) <= len(names)
        if is_place and not matching_columns(wanted, names):
            positions.add(int(wanted) - 1)
        else:
            positions.add(names.index(find_column(wanted, names, label)))
    return positions


def assign_roles(
    names: Sequence[str],
    options: Options,
    label: str,
    implied_layout: str | None = None,
    implied_items: str | None = None,
) -> Roles:
    def find(wanted: str) -> str:
        return find_column(wanted, names, label)

    _refuse_conflicts(options, names, label)
    if len(names) == 1 and implied_items and (options.basket or options.layout in BY_COLUMN):
        raise InputError(
            f"{label} holds plain baskets and has no columns. Drop --layout and the options that "
            "name columns, or give a table with a header."
        )
    layout = options.layout or implied_layout
    groups, keys = tuple(map(find, options.group_by)), tuple(map(find, options.basket))
    singles = {role: find(name) for role in _SINGLE_ROLES if (name := getattr(options, role))}
    ignored = ignored_positions(names, options, label)
    taken = {*groups, *keys, *singles.values(), ""}  # an index column is saved without a name
    items = tuple(name for at, name in enumerate(names) if name not in taken and at not in ignored)
    if item := options.item or implied_items:
        items, layout = (find(item),), None
    elif not items:
        raise InputError(f"{label} has no columns left for items. Check --layout and --basket.")
    elif len(set(items)) < len(items) and layout:
        find(next(name for name in items if items.count(name) > 1))
    elif not layout and (keys or options.time):
        raise InputError(f"Pass --item COL too. The columns of {label} are {listed(names)}.")
    elif not layout and len(items) > 1:
        raise InputError(
            f"The layout of {label} is not clear. {LAYOUT_CHOICES} Its columns are {listed(names)}."
        )
    if options.time and options.customer and singles["customer"] not in keys:
        raise InputError("A window may hold several customers. Pass --customer as --basket too.")
    if items[0] in keys:
        raise InputError(f"{items[0]!r} cannot be both --basket and --item. Change one of them.")
    return Roles(groups, keys, singles, items, layout if layout in BY_COLUMN or items[1:] else None)


def _refuse_conflicts(options: Options, names: Sequence[str], label: str) -> None:
    keys = tuple(part.strip() for key in options.basket for part in key.split(","))
    is_known = [all(matching_columns(key, names) for key in way) for way in (options.basket, keys)]
    if is_known == [False, True]:
        raise Unclear(f"For a key of several columns of {label}, repeat --basket:", basket=keys)
    if options.layout in BY_COLUMN and (options.item or options.item_separator):
        raise InputError(
            f"With --layout {options.layout} each column gives one item. "
            "Drop --item and --item-separator."
        )
    if options.layout == "long" and not (options.item and (options.basket or options.time)):
        raise InputError("--layout long needs --basket COL and --item COL.")
    if options.time and options.weight:
        raise InputError("A window of events has no weight. Drop --weight or --time.")
