"""Where a run's result goes. All that could keep it from there is refused before mining."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlmine.errors import BusyError, SqlmineError
from sqlmine.mined import Mined
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.source import Source
from sqlmine.store.decoded import Decoded
from sqlmine.store.holds import Hold, open_hold
from sqlmine.store.in_memory import MemoryResult
from sqlmine.store.replacing import Stored, find_stored
from sqlmine.store.result import Result
from sqlmine.store.run import Run, recorded_options, storable
from sqlmine.store.shape import Contents, Shape
from sqlmine.store.stored import StoredResult


@contextmanager
def open_destination(workspace: Workspace) -> Iterator[Destination]:
    """Open it before the source and publish after closing that, since both may be one file.

    An error that passes through it is recorded in sqlmine_runs.
    """
    with open_hold(workspace) as hold:
        destination = Destination(hold, workspace)
        try:
            yield destination
        except BaseException as error:
            destination.record_failure(error)
            raise


class Destination:
    """Sees to it that a run is recorded once, however it ends."""

    def __init__(self, hold: Hold | None, workspace: Workspace) -> None:
        self.hold, self.workspace = hold, workspace
        options = workspace.options
        self.run = Run(name=storable(options.name or "result"), options=recorded_options(options))
        # Until the source is open, only a name that was given can have a run to its account.
        self.owes_record = options.name is not None
        self._taken: str | None = None

    def claim(self, source: Source) -> Claim:
        """Take the name of this source's result, or refuse."""
        options, run = self.workspace.options, self.run
        run.name = storable(options.name or source.name or "result")
        run.source, run.group_columns = storable(source.identity), list(source.group_names)
        self.take(run.name)
        return self.claim_for(run, Shape.of(source, options.approximate))

    def take(self, name: str) -> None:
        """Keep other runs away from a name. Claiming does so too."""
        self.owes_record = False
        if self.hold and self._taken != name:
            self.hold.take(name)
            self._taken = name

    def claim_for(self, run: Run, shape: Shape) -> Claim:
        self.run, stored = run, Stored()
        self.take(run.name)
        if self.hold:
            stored = find_stored(self.hold, run, shape, self.workspace)
            self.hold.begin(run, stored.current)
            self.owes_record = True
        return Claim(self, run, shape, stored)

    def record_failure(self, error: BaseException) -> None:
        if self.hold and self.owes_record:
            self.run.finish(self.workspace, error)
            with suppress(SqlmineError, OSError):  # the first error is the one to report
                self.hold.record(self.run, error)


@dataclass(frozen=True)
class Claim:
    """A run that holds its name, and so may publish."""

    destination: Destination
    run: Run
    shape: Shape
    stored: Stored

    def publish(self, mined: Mined) -> Result:
        self.run.count(mined)
        decoded = Decoded(mined, self.shape)
        if self.destination.hold:
            return self.publish_contents(decoded)
        self.run.finish(self.destination.workspace)
        return MemoryResult(self.run, decoded, self.destination.workspace)

    def publish_contents(self, contents: Contents) -> Result:
        run, hold, workspace = self.run, self.destination.hold, self.destination.workspace
        assert hold
        workspace.phase("publishing", (run.itemsets or 0) + (run.rules or 0))
        hold.publish(run, contents)
        self.destination.owes_record = False
        return StoredResult(run, hold.location, workspace.options.schema, workspace.options)

    def skip(self) -> Result:
        """Record that the run leaves the current result as it is."""
        kept, hold, workspace = (
            self.stored.current,
            self.destination.hold,
            self.destination.workspace,
        )
        assert hold and kept
        self.run.finish(workspace)
        self.run.status, self.destination.owes_record = "skipped", False
        with suppress(BusyError):  # the next run that gets the file records this one
            hold.record(self.run, None)
        return StoredResult(kept, hold.location, workspace.options.schema, workspace.options)
