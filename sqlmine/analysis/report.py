"""One HTML page that needs no network: page/ with Plotly and the figures of a result inside."""

import json
import os
import re
from contextlib import suppress
from html import escape
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlmine.analysis.files import replacing
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError, LimitError
from sqlmine.options import flag
from sqlmine.options.keywords import MineOptions, options_in
from sqlmine.options.values import checked, whole
from sqlmine.runtime.text import as_text, is_list

_MOST_ROWS = 100_000  # a browser gets slow past this
# What a listed item costs on its way from the database to the page, and how often its text is held.
_BYTES_PER_WORD, _COPIES = 64, 4
# People send the page around, so it shows no option whose value is a place or a query.
_PRIVATE = re.compile("FILE|DIR|URL|MASTER|SQL")
_GRID = {"per_decade": 24, "per_unit": 50}
_RULE_COLUMNS = "antecedent, consequent, count, support, confidence, lift, p_value"


def write_report(session: ResultSession, out: str | os.PathLike[str] | None, limit: Any) -> Path:
    """`limit` bounds the itemsets, and the rules, that the page lists one by one."""
    limit = checked("limit", limit, whole(1))
    if not 3 <= limit <= _MOST_ROWS:
        raise InputError(f"--limit must be from 3 to {_MOST_ROWS:,}. For more, use sqlmine export.")
    path = Path(out or re.sub(r"[^\w.-]", "_", session.result.name) + ".html")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's name must end in .html. To read from {path}, pass --db.")
    page = files("sqlmine.analysis") / "page"
    parts = {
        "plotly": _plotly(),
        "title": escape(session.result.name),
        "style": (page / "report.css").read_text("utf-8"),
        "script": "\n".join(
            (page / f"{name}.js").read_text("utf-8") for name in ("charts", "graph", "report")
        ),
    }
    with replacing(path, session) as file:
        session.workspace.phase("summarising")
        # With no "<" in it, no item's name can end the script element.
        parts["data"] = json.dumps(_figures(session, limit), default=str).replace("<", "\\u003c")
        template = (page / "report.html").read_text("utf-8")
        for position, piece in enumerate(re.split(r"\{\{(\w+)\}\}", template)):
            file.write((parts[piece] if position % 2 else piece).encode())
    return path


def _plotly() -> str:
    if not find_spec("plotly"):
        raise InputError("The report needs Plotly: install sqlmine with its extra [report].")
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")


def _figures(session: ResultSession, limit: int) -> dict[str, Any]:
    result, run = session.result, session.result.run
    sizes = session.table("sizes").to_pydict()
    count = "weighted_count" if "weighted_count" in session.columns.names else "count"
    itemsets = _leading(
        session,
        sum(sizes["itemsets"]),
        limit,
        [f"size = 1, {count} DESC", f"{count} DESC", f"size DESC, {count} DESC"],
        relation="itemsets",
        id="itemset_id",
        items="items",
        columns=", ".join(dict.fromkeys(["items", "size", count, "count", "support"])),
    )
    figures = {
        "run": {name: value for name, value in run.plain().items() if isinstance(value, int)},
        "skipped": sum((run.skipped_rows or {}).values()),
        "finished": f"{run.finished_at:%Y-%m-%d %H:%M:%S} UTC",
        "options": [
            [flag(each.name), "…" if _PRIVATE.search(each.metadata["metavar"]) else value]
            for each in options_in(MineOptions)
            if (value := run.options.get(each.name)) is not None
        ],
        "groups": result.group_names,
        "chosen": [f"{name} = {value}" for name, value in session.group.items()],
        "sizes": sizes,
        "itemsets": itemsets,
    }
    if run.rules:
        density = session.table("rule_density", **_GRID).to_pydict()
        figures["density"] = density | _GRID
        figures["rules"] = _leading(
            session,
            sum(density["rules"]),
            limit,
            ["lift DESC, count DESC", "confidence DESC, count DESC", "count DESC, lift DESC"],
            relation="rules",
            id="rule_id",
            items="antecedent || consequent",
            columns=_RULE_COLUMNS,
        )
    return figures


def _leading(
    session: ResultSession, total: int, limit: int, rankings: list[str], **fragments: str
) -> dict[str, Any]:
    """All rows if they fit the limit, and else a third of it by each ranking."""
    each = limit if total <= limit else limit // 3
    first, second, third = rankings
    ids = session.steps.select(
        "leading_ids", first=first, second=second, third=third, limit=each, **fragments
    )
    rows = None
    with suppress(LimitError):  # the database's own refusal would not name --limit
        [size] = session.table("leading_size", ids=ids, **fragments).to_pylist()
        if _BYTES_PER_WORD * size["words"] + _COPIES * size["bytes"] <= session.workspace.budget():
            rows = session.table("leading", ids=ids, first=first, **fragments)
    if rows is None:
        raise LimitError(
            f"The {fragments['relation']} that the report would list are too long to fit in "
            "memory. Lower --limit, raise --memory-limit, or use sqlmine export."
        )
    columns = [
        _for_script(column.combine_chunks(), measure=name not in session.result.group_names)
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    ]
    return {"total": total, "each": each, "names": rows.column_names, "columns": columns}


def _for_script(column: pa.Array, *, measure: bool) -> Any:
    """Items and group keys go as text, since JavaScript would round a large id.

    A list goes as the JSON text of its codes, which spares a Python object for each item.
    """
    if is_list(column.type):
        coded = as_text(column.values).dictionary_encode()  # each name once keeps the page small
        lists = pa.ListArray.from_arrays(column.offsets, coded.indices)
        return {"items": coded.dictionary.to_pylist(), "lists": as_text(lists).to_pylist()}
    return (column if measure else as_text(column)).to_pylist()
