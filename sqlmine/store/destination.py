"""Where a run's result goes. All that could keep it from there is refused before mining."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlmine.errors import BusyError, SqlmineError
from sqlmine.mined import Mined
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.source import Source
from sqlmine.store.current_result import CurrentResult, find_current
from sqlmine.store.decode import Decoded
from sqlmine.store.memory_result import MemoryResult
from sqlmine.store.relations import Contents, ResultSchema
from sqlmine.store.result import Result
from sqlmine.store.result_lock import ResultLock, open_result_lock
from sqlmine.store.run import Run, recorded_options, storable
from sqlmine.store.stored_result import StoredResult


@contextmanager
def open_destination(workspace: Workspace) -> Iterator[Destination]:
    """Open it before the source and publish after closing that, since both may be one file.

    An error that passes through it is recorded in sqlmine_runs.
    """
    with open_result_lock(workspace) as lock:
        destination = Destination(lock, workspace)
        try:
            yield destination
        except BaseException as error:
            destination.record_failure(error)
            raise


class Destination:
    """Sees to it that a run is recorded once, however it ends."""

    def __init__(self, lock: ResultLock | None, workspace: Workspace) -> None:
        self.lock, self.workspace = lock, workspace
        options = workspace.options
        self.run = Run(name=storable(options.name or "result"), options=recorded_options(options))
        # Until the source is open, only a name that was given can have a run to its account.
        self.failure_needs_logging = options.name is not None
        self._taken: str | None = None

    def claim(self, source: Source) -> PendingRun:
        """Take the name of this source's result, or refuse."""
        options, run = self.workspace.options, self.run
        run.name = storable(options.name or source.name or "result")
        run.source, run.group_columns = storable(source.identity), list(source.group_names)
        self.take(run.name)
        return self.claim_for(run, ResultSchema.of(source, options.approximate))

    def take(self, name: str) -> None:
        """Keep other runs away from a name. Claiming does so too."""
        self.failure_needs_logging = False
        if self.lock and self._taken != name:
            self.lock.take(name)
            self._taken = name

    def claim_for(self, run: Run, shape: ResultSchema) -> PendingRun:
        self.run, stored = run, CurrentResult()
        self.take(run.name)
        if self.lock:
            stored = find_current(self.lock, run, shape, self.workspace)
            self.lock.begin(run, stored.current)
            self.failure_needs_logging = True
        return PendingRun(self, run, shape, stored)

    def record_failure(self, error: BaseException) -> None:
        if self.lock and self.failure_needs_logging:
            self.run.finish(self.workspace, error)
            with suppress(SqlmineError, OSError):  # the first error is the one to report
                self.lock.record(self.run, error)


@dataclass(frozen=True)
class PendingRun:
    """A run that holds its name, and so may publish."""

    destination: Destination
    run: Run
    shape: ResultSchema
    stored: CurrentResult

    def publish(self, mined: Mined) -> Result:
        self.run.count(mined)
        decoded = Decoded(mined, self.shape)
        if self.destination.lock:
            return self.publish_contents(decoded)
        self.run.finish(self.destination.workspace)
        return MemoryResult(self.run, decoded, self.destination.workspace)

    def publish_contents(self, contents: Contents) -> Result:
        run, lock, workspace = self.run, self.destination.lock, self.destination.workspace
        assert lock
        workspace.phase("publishing", (run.itemsets or 0) + (run.rules or 0))
        lock.publish(run, contents)
        self.destination.failure_needs_logging = False
        return StoredResult(run, lock.location, workspace.options.schema, workspace.options)

    def skip(self) -> Result:
        """Record that the run leaves the current result as it is."""
        kept, lock, workspace = (
            self.stored.current,
            self.destination.lock,
            self.destination.workspace,
        )
        assert lock and kept
        self.run.finish(workspace)
        self.run.status, self.destination.failure_needs_logging = "skipped", False
        with suppress(BusyError):  # the next run that gets the file records this one
            lock.record(self.run, None)
        return StoredResult(kept, lock.location, workspace.options.schema, workspace.options)
