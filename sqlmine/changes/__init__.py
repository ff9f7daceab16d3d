"""What changed between two runs of one name."""

from sqlmine.changes.recount import Recount

__all__ = ["Recount"]
