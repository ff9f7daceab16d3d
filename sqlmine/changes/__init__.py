"""What changed between two runs of one name."""

from sqlmine.changes.copy import Copy
from sqlmine.changes.recount import with_recounts

__all__ = ["Copy", "with_recounts"]
