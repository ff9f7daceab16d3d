"""A result as a web page."""

import os
from pathlib import Path
from typing import Any

from sqlmine.analysis.inquiry import inquire
from sqlmine.analysis.report import DEFAULT_LIMIT, write_report
from sqlmine.store import Result


def report(
    result: Result | str,
    out: str | os.PathLike[str] | None = None,
    *,
    limit: int = DEFAULT_LIMIT,
    **options: Any,
) -> Path:
    """Write one HTML page that works offline, by default NAME.html, and return its path.

    It lists at most `limit` itemsets and as many rules. `result` and the options are as for
    `related`.
    """
    with inquire(result, **options) as inquiry:
        return write_report(inquiry, out, limit)
