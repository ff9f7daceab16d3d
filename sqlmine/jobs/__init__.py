"""Job files, and what a run needs to be left alone: skipping, resuming, and outliving a failure."""

from sqlmine.jobs.runner import JobsFailed, Outcome, run

__all__ = ["JobsFailed", "Outcome", "run"]
