"""A run's counts of what earlier runs found and it did not, which `diff` shows."""

from sqlmine.derive.recount.recount import recount_vanished

__all__ = ["recount_vanished"]
