"""The lock on a result's name, held from before mining until its run is recorded."""

import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from sqlmine.engines import connect, is_url
from sqlmine.errors import BusyError, InputError, RunError, SqlmineError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import locks, publish
from sqlmine.store.locks import LockFile, companion_file, file_turn, retry_while_busy
from sqlmine.store.relations import Contents
from sqlmine.store.run import Run, storable
from sqlmine.store.run_log import RunLog
from sqlmine.store.upgrade import upgrade_views

_SECONDS_AFTER_MINING = 10.0  # to wait for a DuckDB file that another program has open
_SECONDS_AFTER_A_KILL = 0.5  # for a server to notice that a name's holder has died


class ResultLock(ABC):
    """A destination database, and the name that a run holds there. `stack` releases it."""

    def __init__(self, location: str, workspace: Workspace, stack: ExitStack) -> None:
        self.location = location
        self._workspace, self._stack = workspace, stack

    @abstractmethod
    def take(self, name: str) -> None:
        """Keep other runs away from a name. Taking it again does nothing."""

    def has_database(self) -> bool:
        return True

    @abstractmethod
    def open_log(self, *, read_only: bool = False) -> AbstractContextManager[RunLog]:
        """The destination's run log, for a short while."""

    @abstractmethod
    def begin(self, run: Run, current: Run | None) -> None:
        """Note a run, so that it is recorded even if its process is killed."""

    @abstractmethod
    def publish(self, run: Run, contents: Contents) -> None: ...

    @abstractmethod
    def record(self, run: Run, error: BaseException | None) -> None:
        """Write down a run that publishes nothing."""


@contextmanager
def open_result_lock(workspace: Workspace) -> Iterator[ResultLock | None]:
    """The lock for the database that results go to. None if they stay in memory."""
    options = workspace.options
    if not (location := options.out or options.db):
        yield None
        return
    if not options.out and is_url(location) and "postgres" not in location[:8].lower():
        raise InputError("Results go to DuckDB or PostgreSQL, and --db is neither. Pass --out.")
    with ExitStack() as stack:
        yield (ServerResultLock if is_url(location) else FileResultLock)(location, workspace, stack)


class ServerResultLock(ResultLock):
    """An advisory lock, on the one connection that also publishes."""

    def __init__(self, location: str, workspace: Workspace, stack: ExitStack) -> None:
        super().__init__(location, workspace, stack)
        self._database = stack.enter_context(connect(location, workspace))
        self._log = RunLog(self._database, workspace.options.schema)
        stack.callback(self._release)

    def take(self, name: str) -> None:
        key = {"key": locks.advisory_key(self._log.schema, name)}

        def attempt() -> None:
            if self._database.fetch("SELECT pg_try_advisory_lock($key)", key) != [(True,)]:
                raise locks.held(f"the result {name!r} in {self._database.label}")

        retry_while_busy(attempt, self._workspace, _SECONDS_AFTER_A_KILL)

    def _release(self) -> None:
        # Closing would do it too, but perhaps not before the next run asks.
        with suppress(SqlmineError):
            self._database.execute("SELECT pg_advisory_unlock_all()")

    def open_log(self, *, read_only: bool = False) -> AbstractContextManager[RunLog]:
        return nullcontext(self._log)

    def begin(self, run: Run, current: Run | None) -> None:
        log, database = self._log, self._database
        log.create_or_migrate(self._workspace)
        values = {
            "schema": log.schema,
            "store": current and log.store(current.store, "itemsets"),
            "view": log.view(run.name, "itemsets"),
        }
        for (missing,) in database.fetch(database.sql("store/missing_privilege"), values):
            raise RunError(
                f"A privilege is missing on {database.label}: {missing}. "
                "Have it granted, or pass another --name or --schema."
            )
        for dead in log.unfinished(run.name):
            dead.abandon()
            log.update(dead)
        log.add(run)

    def publish(self, run: Run, contents: Contents) -> None:
        publish.publish(self._log, run, contents, self._workspace)
        upgrade_views(self._log)

    def record(self, run: Run, error: BaseException | None) -> None:
        # After an error on a new connection, since the old one may be what failed.
        with connect(self.location) if error else nullcontext(self._database) as database:
            log = RunLog(database, self._log.schema)
            if log.exists():
                (log.add if run.run_id is None else log.update)(run)


class FileResultLock(ResultLock):
    """A lock file next to a DuckDB file, which is itself open only while a run needs it."""

    def __init__(self, location: str, workspace: Workspace, stack: ExitStack) -> None:
        super().__init__(location, workspace, stack)
        self._file = Path(location).expanduser().resolve()
        self._lock: LockFile | None = None
        self._unrecorded: list[Run] = []
        options = workspace.options
        is_source = options.db and Path(options.db).expanduser().resolve() == self._file
        # Two runs that both read the file would each keep the other from publishing.
        self._keeps_turn = bool(is_source and self.has_database())
        if self._keeps_turn:
            if options.name:  # a second run of a name is refused, and does not wait its turn
                self.take(storable(options.name))
            stack.enter_context(file_turn(location, workspace))
            with self._opened(locks.READER_SECONDS):
                pass

    def take(self, name: str) -> None:
        path = companion_file(self.location, self._workspace.options.schema, name, "lock")
        if not (self._lock and self._lock.path == path):
            what = f"the result {name!r} in {self.location}"
            lock = retry_while_busy(lambda: LockFile(path, what), self._workspace)
            self._lock, self._unrecorded = self._stack.enter_context(lock), lock.unrecorded

    def has_database(self) -> bool:
        return self._file.exists() and self._file.stat().st_size > 0

    def open_log(self, *, read_only: bool = False) -> AbstractContextManager[RunLog]:
        # For writing where possible, since only that notices readers in other processes.
        return self._opened(locks.READER_SECONDS, read_only=read_only or self._keeps_turn)

    def begin(self, run: Run, current: Run | None) -> None:
        assert self._lock
        for dead in self._unrecorded:
            dead.abandon()
        self._unrecorded.append(run)
        self._lock.save()

    def publish(self, run: Run, contents: Contents) -> None:
        waiting = unpublished(self.location, self._workspace.options.schema, run.name)
        try:
            with self._opened(_SECONDS_AFTER_MINING) as log:
                with log.database.transaction():
                    self._record(log, self._unrecorded[:-1])
                    publish.publish(log, run, contents, self._workspace)
                self._unrecorded.clear()
                upgrade_views(log)
        except BusyError as busy:
            raise self._set_aside(run, contents, waiting, busy) from None
        remove_file(waiting)

    def record(self, run: Run, error: BaseException | None) -> None:
        runs = self._unrecorded
        if run not in runs:
            runs.append(run)
        if self.has_database() or not (
            isinstance(error, InputError) or run.status == "interrupted"
        ):
            # It hardly waits: if the file is busy, the next run of the name records this one.
            with self._opened(0, at_most=1) as log, log.database.transaction():
                self._record(log, runs)
        runs.clear()  # also after a false start, which leaves no file behind

    def _set_aside(self, run: Run, contents: Contents, file: Path, busy: BusyError) -> BusyError:
        schema = self._workspace.options.schema
        remove_file(file)
        file.touch(0o600)
        shutil.copymode(self._file, file)
        with connect(str(file), self._workspace) as database:
            log = RunLog(database, schema)
            log.create_or_migrate(self._workspace)
            publish.publish(log, replace(run), contents, self._workspace)
        command = ["sqlmine", "publish", run.name, "--db", self.location]
        return BusyError(
            f"{busy} The result is kept in {file}. Query it there, or once the file is free, run: "
            f"{shlex.join([*command, '--schema', schema] if schema else command)}"
        )

    def _record(self, log: RunLog, runs: list[Run]) -> None:
        log.create_or_migrate(self._workspace)
        for run in runs:
            run.abandon()
            log.add(run)

    @contextmanager
    def _opened(
        self, at_least: float, *, at_most: float | None = None, read_only: bool = False
    ) -> Iterator[RunLog]:
        """Waits for other runs, and then for so many seconds for any other program."""
        location, workspace = self.location, self._workspace
        with (
            nullcontext() if self._keeps_turn else file_turn(location, workspace, at_most),
            retry_while_busy(
                lambda: connect(location, workspace, read_only=read_only),
                workspace,
                at_least,
                at_most,
            ) as database,
        ):
            yield RunLog(database, workspace.options.schema)


def unpublished(location: str, schema: str | None, name: str) -> Path:
    """Where a result waits that found its DuckDB file busy."""
    return companion_file(location, schema, name, "unpublished.duckdb")


def remove_file(database: Path) -> None:
    for file in (database, Path(f"{database}.wal")):
        with suppress(OSError):
            file.unlink()
