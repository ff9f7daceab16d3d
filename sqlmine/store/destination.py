"""Where a run's result goes. All that could keep it from there is refused before mining."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sqlmine.engines import redact_secrets
from sqlmine.errors import BusyError, SqlmineError
from sqlmine.mined import Mined
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.source import Reading, Source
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
    """The destination that the options name.

    Open it before the source and publish after closing that, since both may be one file.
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
    """A database or memory, and the one run that goes there and is recorded however it ends."""

    def __init__(self, lock: ResultLock | None, workspace: Workspace) -> None:
        self.lock, self.workspace = lock, workspace
        options = workspace.options
        self.run = Run(name=storable(options.name or "result"), options=recorded_options(options))
        if isinstance(given := options.penalties, str | os.PathLike):
            with suppress(OSError):  # in full, so that an export can tell that it is an input
                file = (workspace.folder / Path(given).expanduser()).resolve(strict=True)
                self.run.options["penalties"] = storable(str(file))
        # Until the source is open, only a name that was given can have a run to its account.
        self.failure_needs_logging = options.name is not None
        self.reading: Reading | None = None  # of the source, once it is claimed

    def claim(self, source: Source) -> PendingRun:
        """Take the name of this source's result, or refuse."""
        options, run = self.workspace.options, self.run
        run.name = storable(options.name or source.name or "result")
        run.source = storable(redact_secrets(source.identity))
        run.group_columns, self.reading = list(source.group_names), source.reading
        self.take(run.name)
        return self.claim_for(run, ResultSchema.of(source, options.approximate))

    def take(self, name: str) -> None:
        """Keep other runs away from a name. Claiming does so too."""
        self.failure_needs_logging = False
        if self.lock:
            self.lock.take(name)

    def claim_for(self, run: Run, result_schema: ResultSchema) -> PendingRun:
        self.run, stored = run, CurrentResult()
        self.take(run.name)
        if self.lock:
            stored = find_current(self.lock, run, result_schema, self.workspace)
            self.lock.begin(run, stored.current)
            self.failure_needs_logging = True
        return PendingRun(self, run, result_schema, stored)

    def note_reading(self) -> None:
        if self.reading:
            self.run.note_reading(self.reading)

    def record_failure(self, error: BaseException) -> None:
        if self.lock and self.failure_needs_logging:
            self.note_reading()
            self.run.finish(self.workspace, error)
            with suppress(SqlmineError, OSError):  # the first error is the one to report
                self.lock.record(self.run, error)


@dataclass(frozen=True)
class PendingRun:
    """A run that holds its name, and so may publish."""

    destination: Destination
    run: Run
    result_schema: ResultSchema
    stored: CurrentResult

    def publish(self, mined: Mined) -> Result:
        self.run.count(mined)
        self.destination.note_reading()
        decoded = Decoded(mined, self.result_schema)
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
        return StoredResult(run, lock.location, workspace.options)

    def skip(self) -> Result:
        """Record that the run leaves the current result as it is."""
        lock, workspace = self.destination.lock, self.destination.workspace
        assert lock and self.stored.current
        self.run.finish(workspace)
        self.run.status, self.destination.failure_needs_logging = "skipped", False
        with suppress(BusyError):  # the next run that gets the file records this one
            lock.record(self.run, None)
        return StoredResult(self.stored.current, lock.location, workspace.options)
