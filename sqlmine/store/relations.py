"""The relations of a result, and their columns.

To add a relation, give it an entry in RELATIONS, a condition in `optional_kinds`, and either a
method in decode.py or a SELECT in queries.py. A new column goes at the end, since only there can a
view gain one without breaking the views that users built on it. Older results then show it as NULL.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.sources.source import Source


class Relation(NamedTuple):
    columns: str  # * stands for the group columns
    view_of: str | None = None  # the stored relation that it is computed from
    optional: bool = False  # only the runs that fill it have it


_RULE_COLUMNS = (
    "antecedent consequent count antecedent_count consequent_count "
    "support confidence lift leverage conviction p_value run_id"
)
COMPUTED_MEASURES = ("jaccard", "cosine", "kulczynski", "zhang")  # they follow those of rules
RELATIONS = {
    "itemsets": Relation("itemset_id * items size count support run_id weighted_count"),
    "itemset_items": Relation("itemset_id item run_id", view_of="itemsets"),
    "items": Relation("* item count support run_id weighted_count"),
    "rules": Relation(f"rule_id * {_RULE_COLUMNS}"),
    "groups": Relation("* baskets min_count skipped run_id"),
    # A run's counts of what earlier runs found and it did not. Only the diff views read them.
    "gone_itemsets": Relation("* items count support run_id"),
    "gone_rules": Relation("* antecedent consequent count support confidence lift run_id"),
    "itemsets_diff": Relation(
        "change itemset_id * items size old_count new_count old_support new_support "
        "support_change old_run_id run_id",
        view_of="itemsets",
    ),
    "rules_diff": Relation(
        "change rule_id * antecedent consequent old_count new_count old_support new_support "
        "old_confidence new_confidence old_lift new_lift confidence_change old_run_id run_id",
        view_of="rules",
    ),
    "associations": Relation(
        "itemset_id * items size count support expected strength evidence part_of customers "
        "value excess_value run_id",
        optional=True,
    ),
    "contrasts": Relation(
        "itemset_id * items size count support other_count other_support expected strength "
        "evidence customers run_id",
        optional=True,
    ),
    "pairs": Relation(
        "* item other_item count support confidence lift run_id", "itemsets", optional=True
    ),
    "itemsets_text": Relation(
        "itemset_id itemset_key * items size count support run_id weighted_count",
        "itemsets",
        optional=True,
    ),
    "rules_text": Relation(f"rule_id rule_key * {_RULE_COLUMNS}", "rules", optional=True),
}
_FLOATS = (
    "support confidence lift leverage conviction p_value weighted_count support_change "
    "confidence_change expected strength evidence value excess_value other_support"
)
_WHOLE_NUMBERS = (
    "run_id itemset_id rule_id count antecedent_count consequent_count baskets min_count "
    "part_of customers other_count"
)
# Of every column that holds no items. One with old_ or new_ in front has the type of its stem.
_TYPES = {
    **dict.fromkeys([*_FLOATS.split(), *COMPUTED_MEASURES], pa.float64()),
    **dict.fromkeys(_WHOLE_NUMBERS.split(), pa.int64()),
    **dict.fromkeys(["change", "itemset_key", "rule_key"], pa.string()),
    "size": pa.int32(),
    "skipped": pa.bool_(),
}

STORED_KINDS = tuple(kind for kind, relation in RELATIONS.items() if not relation.view_of)
GONE_KINDS = tuple(kind for kind in RELATIONS if kind.startswith("gone_"))
DIFF_KINDS = tuple(kind for kind in RELATIONS if kind.endswith("_diff"))
OPTIONAL_KINDS = tuple(kind for kind, relation in RELATIONS.items() if relation.optional)
# Every result has the view NAME_KIND of these, and those of KINDS show one run alone.
VIEW_KINDS = tuple(kind for kind in RELATIONS if kind not in GONE_KINDS + OPTIONAL_KINDS)
KINDS = tuple(kind for kind in VIEW_KINDS if kind not in DIFF_KINDS)
SIDES = {"itemsets": ("items",), "rules": ("antecedent", "consequent")}  # the lists of items
_POSTGRES_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


@dataclass(frozen=True)
class ResultSchema:
    """All that decides the columns of a result."""

    item: pa.DataType
    groups: tuple[pa.Field, ...]
    approximate: bool
    optional: tuple[str, ...] = ()  # the optional kinds that it has

    @classmethod
    def of(cls, source: Source, approximate: bool, given: Mapping[str, Any] = frozendict()) -> Self:
        """`given` are the options that differ from their defaults."""
        types = (source.schema.field(column).type for column in source.group_columns)
        groups = tuple(map(pa.field, source.group_names, map(storable_type, types)))
        optional = optional_kinds(given, source.group_names)
        _refuse_clashes(source.group_names, approximate, optional)
        return cls(storable_type(source.item_type), groups, approximate, optional)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The relations that a session of this run has."""
        return KINDS + self.optional

    @property
    def tables(self) -> tuple[str, ...]:
        """The kinds that its store has."""
        return tuple(k for k in STORED_KINDS if k not in OPTIONAL_KINDS or k in self.optional)

    @property
    def measures(self) -> tuple[str, ...]:
        """The computed measures of its rules. A group column keeps its name."""
        taken = {field.name.lower() for field in self.groups}
        return tuple(name for name in COMPUTED_MEASURES if name not in taken)

    def schema(self, kind: str, *, stored: bool = False) -> pa.Schema:
        """The columns of one relation, or only those of its table."""
        items = pa.string() if kind.endswith("_text") else pa.list_(self.item)
        lists = dict.fromkeys(("items", "antecedent", "consequent"), items)
        types = {**_TYPES, **lists, "item": self.item, "other_item": self.item}
        names = RELATIONS[kind].columns.split()
        if kind in ("rules", "rules_text") and not stored:
            names += self.measures
        fields: list[pa.Field] = []
        for name in names:
            if name == "*":
                fields += self.groups
            elif name != "weighted_count" or self.approximate:
                fields.append(pa.field(name, types[name.removeprefix("old_").removeprefix("new_")]))
        return pa.schema(fields)


class Contents(Protocol):
    """The rows of a result, ready to be published."""

    result_schema: ResultSchema
    indexable: bool  # no item is too long for an index entry

    def reader(self, kind: str, run_id: int, *, stored: bool) -> pa.RecordBatchReader: ...


def optional_kinds(given: Mapping[str, Any], group_names: Collection[str] = ()) -> tuple[str, ...]:
    """Those that a run with these options fills. `given` lacks the options left at their default.

    Nobody asks for a view, so one gives way to a group column that is named like one of its own.
    """
    filled = {
        "associations": given.get("associations"),
        "contrasts": given.get("contrast"),
        "pairs": not given.keys() & {"target", "require_item", "penalty", "penalties"}
        and given.get("min_size", 1) <= 2 <= given.get("max_size", 2),
        "itemsets_text": True,
        "rules_text": "min_confidence" in given,
    }
    taken = {name.lower() for name in group_names}
    return tuple(
        kind
        for kind in OPTIONAL_KINDS
        if filled[kind]
        if kind in STORED_KINDS or not taken.intersection(RELATIONS[kind].columns.split())
    )


def stored_kind(kind: str) -> str:
    """The kind of table that holds a relation's rows."""
    return RELATIONS[kind].view_of or kind


def storable_type(kind: pa.DataType) -> pa.DataType:
    """The nearest type that PostgreSQL and DuckDB 1.x have too."""
    if pa.types.is_null(kind) or pa.types.is_string_view(kind):
        return pa.string()
    if pa.types.is_timestamp(kind) and kind.tz and kind.unit == "ns":
        return pa.timestamp("us", kind.tz)
    return pa.time64("us") if pa.types.is_time(kind) else kind


def _refuse_clashes(
    group_names: tuple[str, ...], approximate: bool, optional: tuple[str, ...]
) -> None:
    ungrouped = ResultSchema(pa.string(), (), approximate)
    columns = (ungrouped.schema(kind, stored=True).names for kind in VIEW_KINDS + optional)
    taken = {name.encode() for names in columns for name in names}
    taken |= {name.encode() for name in _POSTGRES_COLUMNS}
    for name in group_names:
        # DuckDB ignores case, and PostgreSQL all but the first 63 bytes.
        if (key := name.encode().lower()[:63]) in taken:
            raise InputError(
                f"The group column {name!r} is named like another column of the result. "
                "Rename it, for example with AS in a SELECT."
            )
        taken.add(key)
