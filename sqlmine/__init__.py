"""Frequent itemset mining inside a memory limit, with results as SQL tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlmine.errors import BusyError, InputError, LimitError, RunError, SqlmineError

if TYPE_CHECKING:
    from sqlmine.api.count import count as count
    from sqlmine.api.diff import diff as diff
    from sqlmine.api.estimate import estimate as estimate
    from sqlmine.api.export import export as export
    from sqlmine.api.mine import mine as mine
    from sqlmine.api.related import related as related
    from sqlmine.api.report import report as report
    from sqlmine.api.runs import drop as drop
    from sqlmine.api.runs import publish as publish
    from sqlmine.api.runs import runs as runs
    from sqlmine.api.spark import to_spark as to_spark
    from sqlmine.jobs import run as run
    from sqlmine.results import Result as Result
    from sqlmine.results import open as open

__version__ = "0.1.0"

# Loaded on first use, so that `sqlmine --help` does not wait for Arrow, DuckDB and Numba.
_HOMES = {
    "count": "sqlmine.api.count",
    "diff": "sqlmine.api.diff",
    "estimate": "sqlmine.api.estimate",
    "export": "sqlmine.api.export",
    "mine": "sqlmine.api.mine",
    "to_spark": "sqlmine.api.spark",
    "related": "sqlmine.api.related",
    "report": "sqlmine.api.report",
    "drop": "sqlmine.api.runs",
    "publish": "sqlmine.api.runs",
    "runs": "sqlmine.api.runs",
    "run": "sqlmine.jobs",
    "open": "sqlmine.results",
    "Result": "sqlmine.results",
}

__all__ = ["BusyError", "InputError", "LimitError", "RunError", "SqlmineError"]
__all__ += [name for name in _HOMES if name != "open"]  # a star import must not hide the built-in


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlmine' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "open"]
