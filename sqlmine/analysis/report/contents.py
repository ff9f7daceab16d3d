"""What goes into a report. The database chooses it, with the steps of sql/report/."""

import re
from bisect import bisect_left
from typing import Any

import pyarrow as pa

from sqlmine.analysis.related import RANKINGS, partners_sql
from sqlmine.analysis.report.page_data import PageData
from sqlmine.analysis.session import ResultSession
from sqlmine.engines import Steps, quote
from sqlmine.errors import InputError
from sqlmine.options import flag
from sqlmine.options.keywords import MineOptions, options_in
from sqlmine.runtime.spreadsheet import FORMULA

_MOST_ROWS = 200_000  # of groups, of items and of partners; more would slow the page's opening
_PARTNERS = 20  # of each item
# Where pairs are not stored, they are taken from longer itemsets. This many take minutes.
_MOST_PAIRS = 10**9
_TOO_MANY_PAIRS = (
    "The itemsets are too many and too long to find the partners of all items at once. "
    "Ask sqlmine related about one item, or mine with --max-size 2 and no other filter."
)
_BATCH_ROWS = 512  # a row may hold a hundred long names
# People send the page around, so it shows no option whose value is a place or a query.
_PRIVATE = re.compile("FILE|DIR|URL|MASTER|SQL")
_TESTED = "items, count, expected, strength, evidence, customers"
# Of each relation that --limit bounds: its columns, and the rankings that share the limit.
_LISTS = {
    "itemsets": ("items, size, count, support", ["size > 1, {count}", "{count}", "size, {count}"]),
    "rules": (
        "antecedent, consequent, count, support, confidence, lift, p_value",
        ["lift, count", "confidence, count", "count, lift"],
    ),
    "associations": (f"{_TESTED}, value, excess_value", ["evidence"]),
    "contrasts": (f"{_TESTED}, support, other_support", ["evidence"]),
}


class Contents:
    """Writes the parts of a result that the page shows, with the totals that they are cut from."""

    def __init__(self, session: ResultSession, data: PageData) -> None:
        self._session, self._data = session, data
        groups = ", ".join(map(quote, session.result.group_names))
        shared = {"grouped": bool(groups), "by_group": groups and f"PARTITION BY {groups}"}
        self._steps = Steps(
            session.database, "report", **session.steps.shared | shared, most=_MOST_ROWS
        )

    def write(self, limit: int) -> None:
        self._write("groups", "groups")
        self._write("items", "items")
        self._write("totals", "totals", relation="items", wanted="TRUE")
        for relation in _LISTS:
            if relation in self._session.result.relations:
                self._write_list(relation, limit)
        self._data.write("about", self._about() | self._write_partners())

    def _write_partners(self) -> dict[str, Any]:
        """Gives whether their figures are exact, or why there are none."""
        try:
            partners, exact = partners_sql(self._session, _PARTNERS)
        except InputError as refusal:
            return {"no_partners": refusal.message}
        if not exact or "target" in self._session.result.run.options:
            [pairs] = self._stream("pairs_within").read_all()["pairs"].to_pylist()
            if pairs > _MOST_PAIRS:
                return {"no_partners": _TOO_MANY_PAIRS}
        self._write("partners", "partners", partners=partners, ranking=RANKINGS["relevance"])
        return {"exact": exact}

    def _write_list(self, relation: str, limit: int) -> None:
        """All rows if they fit the limit, and else a share of it by each ranking."""
        columns, rankings = _LISTS[relation]
        count = "count"
        if "weighted_count" in self._session.columns.names:
            count, columns = "weighted_count", f"{columns}, weighted_count"
        rows = {
            "relation": relation,
            "id": "rule_id" if relation == "rules" else "itemset_id",
            "wanted": "part_of IS NULL" if relation == "associations" else "TRUE",
        }
        totals = self._stream("totals", **rows).read_all()
        self._data.write_rows("totals", totals.to_batches())
        sizes = totals["sqlmine_rows"].to_numpy()
        if sizes.sum() > limit:
            share = limit // (len(rankings) + (relation == "rules"))
            turns = bisect_left(range(share), share, key=lambda n: sizes.clip(max=n).sum())
            ids = [
                self._steps.subquery(
                    "leading_ids", ranking=by.format(count=count), turns=turns, limit=share, **rows
                )
                for by in rankings
            ]
            if relation == "rules":
                rest = limit - share * len(rankings)
                ids.append(self._steps.subquery("rule_of_each_item", limit=rest))
            rows["wanted"] = f"{rows['id']} IN ({' UNION '.join(ids)})"
        self._write(relation, "rows", columns=columns, **rows)

    def _about(self) -> dict[str, Any]:
        result, run = self._session.result, self._session.result.run
        return {
            "run": {name: value for name, value in run.plain().items() if isinstance(value, int)},
            "skipped_rows": sum((run.skipped_rows or {}).values()),
            "finished": f"{run.finished_at:%Y-%m-%d %H:%M} UTC",
            "options": {
                flag(each.name): "…" if _PRIVATE.search(each.metadata["metavar"]) else value
                for each in options_in(MineOptions)
                if (value := run.options.get(each.name)) is not None
            },
            "relations": result.relations,
            "group_names": result.group_names,
            "chosen": bool(self._session.group),
            "most_rows": _MOST_ROWS,
            "most_partners": _PARTNERS,
            "formula": FORMULA,
        }

    def _write(self, kind: str, step: str, **fragments: object) -> None:
        self._data.write_rows(kind, self._stream(step, **fragments))

    def _stream(self, step: str, **fragments: object) -> pa.RecordBatchReader:
        sql = self._steps.select(step, **fragments)
        return self._session.database.stream(sql, self._session.values, batch_rows=_BATCH_ROWS)
