"""Frequent itemset mining inside a memory limit, with results as SQL tables."""

from sqlmine.errors import BusyError, InputError, LimitError, RunError, SqlmineError, SqlmineWarning

# Lazy, so that `sqlmine --help` does not wait for Arrow, DuckDB and Numba.
lazy from sqlmine.analysis.diff import Diff
lazy from sqlmine.api.compiling import compile as compile
lazy from sqlmine.api.diff import diff
lazy from sqlmine.api.mining import count, estimate, mine
lazy from sqlmine.api.recommending import recommend
lazy from sqlmine.api.results import (
    drop,
    export,
    preview,
    publish,
    related,
    report,
    runs,
    to_spark,
)
lazy from sqlmine.api.results import open as open
lazy from sqlmine.jobs import JobsFailed, Outcome, run
lazy from sqlmine.runtime.progress import Progress
lazy from sqlmine.store import Result

__version__ = "0.1.0"

# Without `open` and `compile`, since a star import must not hide the built-ins.
__all__ = [
    "BusyError",
    "Diff",
    "InputError",
    "JobsFailed",
    "LimitError",
    "Outcome",
    "Progress",
    "Result",
    "RunError",
    "SqlmineError",
    "SqlmineWarning",
    "count",
    "diff",
    "drop",
    "estimate",
    "export",
    "mine",
    "preview",
    "publish",
    "recommend",
    "related",
    "report",
    "run",
    "runs",
    "to_spark",
]
