"""Frequent itemset mining inside a memory limit, with results as SQL tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlmine.errors import BusyError, InputError, LimitError, RunError, SqlmineError

if TYPE_CHECKING:
    from sqlmine.api.count import count as count
    from sqlmine.api.estimate import estimate as estimate
    from sqlmine.api.mine import mine as mine

__version__ = "0.1.0"

# Loaded on first use, so that `sqlmine --help` does not wait for Arrow, DuckDB and Numba.
_HOMES = {
    "count": "sqlmine.api.count",
    "estimate": "sqlmine.api.estimate",
    "mine": "sqlmine.api.mine",
}

__all__ = ["BusyError", "InputError", "LimitError", "RunError", "SqlmineError"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlmine' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
