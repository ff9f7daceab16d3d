"""A result as a file."""

from typing import Any

from sqlmine.analysis.export import Target, export_rows
from sqlmine.analysis.session import result_session
from sqlmine.store import Result


def export(
    result: Result | str,
    out: Target,
    *,
    what: str = "itemsets",
    format: str | None = None,
    **options: Any,
) -> int:
    """Write a relation to a path or a binary file, and return the number of rows.

    `format` is parquet, csv or fimi; by default the path's suffix tells. A path is replaced
    atomically. `result` and the options are as for `related`.
    """
    with result_session(result, **options) as session:
        return export_rows(session, out, what, format)
