"""What changed between two runs of one name."""

from sqlmine.derive.recount.recount import Recount

__all__ = ["Recount"]
