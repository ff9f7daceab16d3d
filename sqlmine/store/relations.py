"""The relations of a result, and their columns.

To add a relation, give it an entry in RELATIONS, and either a method in decode.py or, for a view of
another one, a file sql/store/KIND.sql. A new column goes at the end, since only there can a view
gain one without breaking the views that users built on it. Older results then show the relation
as empty and the column as NULL.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.sources.source import Source


class Relation(NamedTuple):
    columns: str  # * stands for the group columns
    view_of: str | None = None  # the stored relation that it is computed from


RELATIONS = {
    "itemsets": Relation("itemset_id * items size count support run_id weighted_count"),
    "itemset_items": Relation("itemset_id item run_id", view_of="itemsets"),
    "items": Relation("* item count support run_id weighted_count"),
    "rules": Relation(
        "rule_id * antecedent consequent count antecedent_count consequent_count "
        "support confidence lift leverage conviction p_value run_id"
    ),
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
}
_MEASURES = "support confidence lift leverage conviction p_value weighted_count"
_WHOLE_NUMBERS = "run_id itemset_id rule_id count antecedent_count consequent_count"
# Of every column that holds no items. One with old_ or new_ in front has the type of its stem.
_TYPES = {
    **dict.fromkeys([*_MEASURES.split(), "support_change", "confidence_change"], pa.float64()),
    **dict.fromkeys([*_WHOLE_NUMBERS.split(), "baskets", "min_count"], pa.int64()),
    "size": pa.int32(),
    "skipped": pa.bool_(),
    "change": pa.string(),
}

STORED_KINDS = tuple(kind for kind, relation in RELATIONS.items() if not relation.view_of)
GONE_KINDS = tuple(kind for kind in RELATIONS if kind.startswith("gone_"))
DIFF_KINDS = tuple(kind for kind in RELATIONS if kind.endswith("_diff"))
VIEW_KINDS = tuple(kind for kind in RELATIONS if kind not in GONE_KINDS)  # NAME_KIND is a view
KINDS = tuple(kind for kind in VIEW_KINDS if kind not in DIFF_KINDS)  # those of one run alone
SIDES = {"itemsets": ("items",), "rules": ("antecedent", "consequent")}  # the lists of items
_POSTGRES_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")


@dataclass(frozen=True)
class ResultSchema:
    """All that decides the columns of a result."""

    item: pa.DataType
    groups: tuple[pa.Field, ...]
    approximate: bool

    @classmethod
    def of(cls, source: Source, approximate: bool) -> Self:
        types = (source.schema.field(column).type for column in source.group_columns)
        groups = tuple(map(pa.field, source.group_names, map(_storable, types)))
        _refuse_clashes(source.group_names, approximate)
        return cls(_storable(source.item_type), groups, approximate)

    def schema(self, kind: str) -> pa.Schema:
        """The columns of one relation."""
        lists = dict.fromkeys(("items", "antecedent", "consequent"), pa.list_(self.item))
        types = {**_TYPES, **lists, "item": self.item}
        fields: list[pa.Field] = []
        for name in RELATIONS[kind].columns.split():
            if name == "*":
                fields += self.groups
            elif name != "weighted_count" or self.approximate:
                fields.append(pa.field(name, types[name.removeprefix("old_").removeprefix("new_")]))
        return pa.schema(fields)


class Contents(Protocol):
    """The rows of a result, ready to be published."""

    result_schema: ResultSchema
    indexable: bool  # no item is too long for an index entry

    def reader(self, kind: str, run_id: int) -> pa.RecordBatchReader: ...


def stored_kind(kind: str) -> str:
    """The kind of table that holds a relation's rows."""
    return RELATIONS[kind].view_of or kind


def _storable(kind: pa.DataType) -> pa.DataType:
    """The nearest type that PostgreSQL and DuckDB 1.x have too."""
    if pa.types.is_null(kind) or pa.types.is_string_view(kind):
        return pa.string()
    if pa.types.is_timestamp(kind) and kind.tz and kind.unit == "ns":
        return pa.timestamp("us", kind.tz)
    return pa.time64("us") if pa.types.is_time(kind) else kind


def _refuse_clashes(group_names: tuple[str, ...], approximate: bool) -> None:
    ungrouped = ResultSchema(pa.string(), (), approximate)
    taken = {name.encode() for kind in VIEW_KINDS for name in ungrouped.schema(kind).names}
    taken |= {name.encode() for name in _POSTGRES_COLUMNS}
    for name in group_names:
        # DuckDB ignores case, and PostgreSQL all but the first 63 bytes.
        if (key := name.encode().lower()[:63]) in taken:
            raise InputError(
                f"The group column {name!r} is named like another column of the result. "
                "Rename it, for example with AS in a SELECT."
            )
        taken.add(key)
