"""What goes with some items, worked out from stored itemsets. It needs no rules."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from sqlmine.analysis.session import ResultSession
from sqlmine.engines import quote
from sqlmine.errors import InputError, did_you_mean
from sqlmine.options.values import LARGEST_COUNT, checked, one_of, several, whole
from sqlmine.runtime.text import as_text
from sqlmine.sources.items import typed_items

_MEASURES = ("count", "confidence", "lift")
RANKINGS = {
    "relevance": "sqlmine_evidence DESC NULLS LAST, sqlmine_relevance DESC",
    **{name: f"{name} DESC" for name in _MEASURES},
}
_SUGGESTIONS_FROM = 20_000  # the most frequent items


def find_related(
    session: ResultSession, items: Any, by: str, limit: Any, min_count: Any
) -> pa.Table:
    """The best `limit` items of each group, with the number of all rows as metadata."""
    by = checked("by", by, one_of(*RANKINGS))
    limit = LARGEST_COUNT if limit is None else checked("limit", limit, whole(1))
    min_count = 1 if min_count is None else checked("min-count", min_count, whole(1))
    given = {item.as_py(): item for item in (_stored(session, item) for item in several(items))}
    if not given:
        raise InputError("Name at least one item.")
    query, exact = partners_sql(session, limit, list(given.values()), by, min_count)
    rows = session.database.stream(query, session.values).read_all()
    total = rows["sqlmine_total"][0].as_py() if rows.num_rows else 0
    shown = {name: name for name in session.result.group_names} | {"sqlmine_other": "item"}
    shown |= {name: name if exact else f"least_{name}" for name in _MEASURES}
    if "associations" in session.result.relations:
        shown["sqlmine_strength"] = "strength"
    if not exact:
        session.workspace.progress.warn(
            "This result leaves some itemsets out, so items may be missing and the figures are "
            "lower bounds. Mine all or closed itemsets without filters, or use sqlmine count."
        )
    rows = rows.select(list(shown)).rename_columns(list(shown.values()))
    return rows.replace_schema_metadata({"rows": str(total)})


def partners_sql(
    session: ResultSession,
    limit: int,
    given: Sequence[pa.Scalar] = (),
    by: str = "relevance",
    min_count: int = 1,
) -> tuple[str, bool]:
    """A SELECT of the best partners of the given items, or else of each item by itself.

    It comes with whether its figures are exact, rather than lower bounds.
    """
    options, size = session.result.run.options, max(len(given), 1) + 1
    if size > options.get("max_size", LARGEST_COUNT):
        raise InputError(
            f"{session.result.name!r} was mined with --max-size {options['max_size']}, which "
            "leaves no room for another item. Name fewer items, or mine with a larger size."
        )
    if "max_size" in options and "target" in options:
        raise InputError(
            f"{session.result.name!r} keeps only the {options['target']} itemsets of up to "
            f"{options['max_size']} items, so items that come in larger sets would be missing. "
            "Mine it with --target all, or without --max-size."
        )
    required = typed_items(options.get("require_item", []), session.item_type).to_pylist()

    def is_complete(size: int) -> bool:
        """Whether the highest count among stored supersets is a set's own count, at this size."""
        return (
            options.get("target") != "maximal"
            and options.get("min_size", 1) <= size
            and {item.as_py() for item in given} >= set(required)
        )

    exact = is_complete(size)
    if len(given) < 2:
        given_count = "sqlmine_alone"
    else:
        given_count = "count" if is_complete(len(given)) else "CAST(NULL AS BIGINT)"
    groups = ", ".join(map(quote, session.result.group_names))
    query = session.steps.select(
        "related",
        given=", ".join(map(session.bind, given)),
        size=size,
        longest=size if exact and "target" not in options else LARGEST_COUNT,
        given_count=given_count,
        by_group=f"PARTITION BY {groups}" if groups else "",
        tested="associations" in session.result.relations,
        ranking=RANKINGS[by],
        min_count=min_count,
        limit=limit,
    )
    return query, exact


def _stored(session: ResultSession, typed: Any) -> pa.Scalar:
    """The frequent item that was meant: as typed, or as a text file's reader would clean it."""
    for from_text in (False, True):
        with suppress(InputError):
            item = typed_items([typed], session.item_type, from_text=from_text)[0]
            if session.table("items", wanted=f"item = {session.bind(item)}", limit=1).num_rows:
                return item
    known = session.table("items", wanted="TRUE", limit=_SUGGESTIONS_FROM)["item"]
    nearest = did_you_mean(str(typed), as_text(known.combine_chunks()).to_pylist())
    raise InputError(
        f"{typed!r} is not among the frequent items of {session.result.name!r}."
        + (nearest or " Check its spelling, or mine with a lower threshold.")
    )
