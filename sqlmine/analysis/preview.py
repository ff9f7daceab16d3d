"""The few rows that show at a glance what a result holds."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from sqlmine.engines import quote
from sqlmine.runtime.arrays import to_arrow
from sqlmine.store import Result

_ROWS, _TESTED_ROWS = 5, 10
_CANDIDATES = 500  # among which are enough that differ


def leading_rows(result: Result) -> dict[str, pa.Table]:
    """Associations and contrasts, where there are any, stand in place of the frequent itemsets."""
    groups, run = "".join(f"{quote(name)}, " for name in result.group_names), result.run
    options = {name: name in run.options for name in ("customer", "value")}
    tables = {}
    with result.session() as database:

        def top(relation: str, rows: int, **given: object) -> pa.Table:
            sql = database.sql(f"analysis/top_{relation}", groups=groups, top=rows, **given)
            return database.stream(sql).read_all()

        if run.contrasts:
            contrasts = top("contrasts", _CANDIDATES, **options)
            tables["Top contrasts"] = _without_repeats(contrasts, result, set.intersection)
        if run.associations:
            tables["Top associations"] = top("associations", _TESTED_ROWS, **options)
        if not tables:
            weighted = "weighted_count" in database.columns("itemsets").names
            if larger := top("itemsets", _ROWS, weighted=weighted, size=2):
                tables["Most frequent itemsets of two or more items"] = larger
            else:
                tables["Most frequent items"] = top("itemsets", _ROWS, weighted=weighted, size=1)
        if run.rules:
            rules = _without_repeats(top("rules", _CANDIDATES), result, set.__eq__)
            tables["Rules with the highest lift"] = rules[:_ROWS]
    return tables


def _without_repeats(
    rows: pa.Table, result: Result, repeats: Callable[[set, set], object]
) -> pa.Table:
    """The first rows whose items do not repeat those of an earlier one in their group."""
    kept: dict[int, tuple[list[object], set[object]]] = {}
    lists = [field.name for field in rows.schema if pa.types.is_list(field.type)]
    for position, row in enumerate(rows.to_pylist()):
        group = [row[name] for name in result.group_names]
        items = {item for name in lists for item in row[name]}
        if not any(its == group and repeats(items, earlier) for its, earlier in kept.values()):
            kept[position] = group, items
        if len(kept) == _TESTED_ROWS:
            break
    return rows.take(to_arrow(np.array(list(kept))))
