"""A result as a web page."""

import os
from pathlib import Path
from typing import Any

from sqlmine.analysis.report import DEFAULT_LIMIT, write_report
from sqlmine.analysis.session import result_session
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
    with result_session(result, **options) as session:
        return write_report(session, out, limit)
