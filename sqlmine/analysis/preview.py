"""The few rows that show at a glance what a result holds."""

import pyarrow as pa

from sqlmine.engines import quote
from sqlmine.store import Result

_ROWS = 5


def leading_rows(result: Result) -> dict[str, pa.Table]:
    groups = "".join(f"{quote(name)}, " for name in result.group_names)
    with result.session() as database:
        weighted = "weighted_count" in database.columns("itemsets").names

        def top(step: str, **given: object) -> pa.Table:
            sql = database.sql(f"analysis/{step}", groups=groups, top=_ROWS, **given)
            return database.stream(sql).read_all()

        if larger := top("top_itemsets", weighted=weighted, size=2):
            tables = {"Most frequent itemsets of two or more items": larger}
        else:
            tables = {"Most frequent items": top("top_itemsets", weighted=weighted, size=1)}
        if result.run.rules:
            tables["Rules with the highest lift"] = top("top_rules")
    return tables
