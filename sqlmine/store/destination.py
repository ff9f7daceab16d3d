"""Where a run's result goes. All that could keep it from there is refused before mining."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from sqlmine.engines import redact_secrets
from sqlmine.errors import BusyError, SqlmineError
from sqlmine.mined import Mined
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.source import Reading, Source
from sqlmine.store import guards
from sqlmine.store.current_result import CurrentResult, find_current
from sqlmine.store.decode import Decoded
from sqlmine.store.memory_result import MemoryResult
from sqlmine.store.relations import Contents, ResultSchema, optional_kinds
from sqlmine.store.result import Result
from sqlmine.store.result_lock import ResultLock, open_result_lock
from sqlmine.store.run import Run, recorded_options, storable
from sqlmine.store.stored_result import StoredResult


@contextmanager
def open_destination(workspace: Workspace) -> Iterator[PendingRun]:
    """A run that is to go where the options say. An error in the block is recorded as its end.

    Open it before the source and publish after closing that, since both may be one file.
    """
    with open_result_lock(workspace) as lock:
        pending = PendingRun(lock, workspace)
        try:
            yield pending
        except BaseException as error:
            pending.record_failure(error)
            raise


class PendingRun:
    """A run on its way to a database or to memory: it claims a name, then publishes or skips."""

    def __init__(self, lock: ResultLock | None, workspace: Workspace) -> None:
        self._lock, self._workspace, options = lock, workspace, workspace.options
        self.run = Run(name=storable(options.name or "result"), options=recorded_options(options))
        self.current_result = CurrentResult()
        if isinstance(given := options.penalties, str | os.PathLike):
            with suppress(OSError):  # in full, so that an export can tell that it is an input
                file = (workspace.folder / Path(given).expanduser()).resolve(strict=True)
                self.run.options["penalties"] = storable(str(file))
        # Until the source is open, only a name that was given can have a run to its account.
        self._failure_needs_logging = options.name is not None
        self._reading = Reading()

    def claim(self, source: Source) -> Self:
        """Take the name of this source's result, or refuse."""
        options, run = self._workspace.options, self.run
        run.name = storable(options.name or source.name or "result")
        run.source = storable(redact_secrets(source.identity))
        run.group_columns, self._reading = list(source.group_names), source.reading
        self.take(run.name)
        self.begin(run, ResultSchema.of(source, options.approximate, run.options))
        for kind in optional_kinds(run.options) if self._lock else ():
            if kind not in self.result_schema.optional:
                self._workspace.progress.warn(
                    f"The result gets no view {run.name}_{kind}, since a group column is named "
                    "like one of that view's columns."
                )
        return self

    def take(self, name: str) -> None:
        """Keep other runs away from a name."""
        self._failure_needs_logging = False
        if self._lock:
            self._lock.take(name)

    def begin(self, run: Run, result_schema: ResultSchema) -> None:
        """Log the start of a run whose name is taken, unless it cannot replace what is there."""
        self.run, self.result_schema = run, result_schema
        if self._lock:
            self.current_result = find_current(self._lock, run, result_schema, self._workspace)
            self._lock.begin(run, self.current_result.current)
            self._failure_needs_logging = True

    def check_basket_count(self, baskets: int, unattended: bool) -> None:
        """Refuse an input of a suspicious size, before it is mined."""
        self.run.baskets = baskets
        current, options = self.current_result.current, self._workspace.options
        guards.check_basket_count(baskets, current, options, unattended)

    def publish(self, mined: Mined) -> Result:
        self.run.count(mined)
        self.run.note_reading(self._reading)
        decoded = Decoded(mined, self.result_schema)
        if self._lock:
            return self.publish_contents(decoded)
        self.run.finish(self._workspace)
        return MemoryResult(self.run, decoded, self._workspace)

    def publish_contents(self, contents: Contents) -> Result:
        assert self._lock
        self._workspace.phase("publishing", (self.run.itemsets or 0) + (self.run.rules or 0))
        self._lock.publish(self.run, contents)
        self._failure_needs_logging = False
        return StoredResult(self.run, self._lock.location, self._workspace.options)

    def skip(self) -> Result:
        """Record that the run leaves the current result as it is."""
        assert self._lock and self.current_result.current
        self.run.finish(self._workspace)
        self.run.status, self._failure_needs_logging = "skipped", False
        with suppress(BusyError):  # the next run that gets the file records this one
            self._lock.record(self.run, None)
        return StoredResult(
            self.current_result.current, self._lock.location, self._workspace.options
        )

    def record_failure(self, error: BaseException) -> None:
        if self._lock and self._failure_needs_logging:
            self.run.note_reading(self._reading)
            self.run.finish(self._workspace, error)
            with suppress(SqlmineError, OSError):  # the first error is the one to report
                self._lock.record(self.run, error)
