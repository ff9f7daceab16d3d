"""The relations of a result, and their columns."""

from dataclasses import dataclass
from typing import Protocol, Self

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.sources.source import Source

KINDS = ("itemsets", "itemset_items", "items", "rules", "groups")
# itemset_items is a view of itemsets, which saves writing every item twice.
# The gone kinds hold a run's counts of what earlier runs found and it did not.
GONE_KINDS = ("gone_itemsets", "gone_rules")
STORED_KINDS = (*(kind for kind in KINDS if kind != "itemset_items"), *GONE_KINDS)
DIFF_KINDS = ("itemsets_diff", "rules_diff")
VIEW_KINDS = (*KINDS, *DIFF_KINDS)
SIDES = {"itemsets": ("items",), "rules": ("antecedent", "consequent")}  # the lists of items
_RULE_COUNTS = ("count", "antecedent_count", "consequent_count")
_RULE_MEASURES = ("support", "confidence", "lift", "leverage", "conviction", "p_value")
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
        whole, real, items = pa.int64(), pa.float64(), pa.list_(self.item)
        counts = [("count", whole), ("support", real)]
        rule = [*self.groups, ("antecedent", items), ("consequent", items)]
        strength = [("confidence", real), ("lift", real)]
        columns = {
            "itemsets": [
                ("itemset_id", whole),
                *self.groups,
                ("items", items),
                ("size", pa.int32()),
                *counts,
            ],
            "itemset_items": [("itemset_id", whole), ("item", self.item)],
            "items": [*self.groups, ("item", self.item), *counts],
            "rules": [
                ("rule_id", whole),
                *rule,
                *((name, whole) for name in _RULE_COUNTS),
                *((name, real) for name in _RULE_MEASURES),
            ],
            "groups": [
                *self.groups,
                ("baskets", whole),
                ("min_count", whole),
                ("skipped", pa.bool_()),
            ],
            "gone_itemsets": [*self.groups, ("items", items), *counts],
            "gone_rules": [*rule, *counts, *strength],
            "itemsets_diff": [
                ("change", pa.string()),
                ("itemset_id", whole),
                *self.groups,
                ("items", items),
                ("size", pa.int32()),
                *_old_and_new(counts),
                ("support_change", real),
                ("old_run_id", whole),
            ],
            "rules_diff": [
                ("change", pa.string()),
                ("rule_id", whole),
                *rule,
                *_old_and_new(counts + strength),
                ("confidence_change", real),
                ("old_run_id", whole),
            ],
        }[kind]
        # It comes last, since a view that users build on may gain columns only at its end.
        weighted = self.approximate and kind in ("itemsets", "items")
        return pa.schema([*columns, ("run_id", whole), *[("weighted_count", real)] * weighted])


class Contents(Protocol):
    """The rows of a result, ready to be published."""

    shape: ResultSchema
    indexable: bool  # no item is too long for an index entry

    def reader(self, kind: str, run_id: int) -> pa.RecordBatchReader: ...


def _old_and_new(columns: list[tuple[str, pa.DataType]]) -> list[tuple[str, pa.DataType]]:
    return [(f"{age}_{name}", kind) for name, kind in columns for age in ("old", "new")]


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
