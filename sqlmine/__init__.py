"""Frequent itemset mining inside a memory limit, with results as SQL tables."""

# Lazy, so that `sqlmine --help` does not wait for Arrow, DuckDB and Numba.
from sqlmine.errors import BusyError, InputError, LimitError, RunError, SqlmineError
lazy from sqlmine.api.count import count
lazy from sqlmine.api.diff import diff
lazy from sqlmine.api.estimate import estimate
lazy from sqlmine.api.export import export
lazy from sqlmine.api.mine import mine
lazy from sqlmine.api.related import related
lazy from sqlmine.api.report import report
lazy from sqlmine.api.runs import drop, publish, runs
lazy from sqlmine.api.spark import to_spark
lazy from sqlmine.jobs import run
lazy from sqlmine.store import Result
lazy from sqlmine.store import open as open

__version__ = "0.1.0"

# Without `open`, since a star import must not hide the built-in.
__all__ = [
    "BusyError",
    "InputError",
    "LimitError",
    "Result",
    "RunError",
    "SqlmineError",
    "count",
    "diff",
    "drop",
    "estimate",
    "export",
    "mine",
    "publish",
    "related",
    "report",
    "run",
    "runs",
    "to_spark",
]
