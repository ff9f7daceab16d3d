"""The way out: mined codes become relations, in memory or published in a database."""

from sqlmine.store.destination import open_destination
from sqlmine.store.result import Result
from sqlmine.store.run import Run
from sqlmine.store.stored_result import open_result

open = open_result  # as `sqlmine.open`

__all__ = ["Result", "Run", "open", "open_destination", "open_result"]
