"""The way out: mined codes become relations, in memory or published in a database."""

from sqlmine.results.destination import open_destination
from sqlmine.results.result import Result
from sqlmine.results.run import Run
from sqlmine.results.stored import open_result

open = open_result  # as `sqlmine.open`

__all__ = ["Result", "Run", "open", "open_destination", "open_result"]
