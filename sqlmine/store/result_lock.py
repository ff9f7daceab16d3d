"""A name that is held in a database, from before mining until its run is recorded."""

import shlex
import shutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from sqlmine.engines import connect, is_url
from sqlmine.errors import BusyError, InputError, RunError, SqlmineError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import publish
from sqlmine.store.locks import LockFile, beside, hold_on_server, retry_while_busy
from sqlmine.store.relations import Contents
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog

# Seconds to wait for a DuckDB file even without --wait, since other runs open it briefly.
BRIEFLY = 1.0
_AFTER_MINING = 10.0
_AFTER_A_KILL = 0.5  # seconds for a server to notice that a name's holder has died
# DuckDB's lock on a file does not keep the threads of one process apart.
_writing = threading.RLock()


class ResultLock(ABC):
    """Its locks are released by `stack`."""

    def __init__(self, location: str, workspace: Workspace, stack: ExitStack) -> None:
        self.location = location
        self._workspace, self._stack = workspace, stack

    @abstractmethod
    def take(self, name: str) -> None: ...

    @abstractmethod
    @contextmanager
    def schema(self) -> Iterator[RunLog | None]:
        """For looking and dropping. None if there is no database yet."""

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
    """On the database that results go to. None if they stay in memory."""
    options = workspace.options
    if not (location := options.out or options.db):
        yield None
        return
    if not options.out and is_url(location) and "postgres" not in location[:8].lower():
        raise InputError("Results go to DuckDB or PostgreSQL, and --db is neither. Pass --out.")
    with ExitStack() as stack:
        yield (ServerResultLock if is_url(location) else FileResultLock)(location, workspace, stack)


class ServerResultLock(ResultLock):
    def __init__(self, location: str, workspace: Workspace, stack: ExitStack) -> None:
        super().__init__(location, workspace, stack)
        database = stack.enter_context(connect(location, workspace))
        self._schema = RunLog(database, workspace.options.schema)

    def take(self, name: str) -> None:
        retry_while_busy(lambda: hold_on_server(self._schema, name), self._workspace, _AFTER_A_KILL)
        self._stack.callback(self._release)

    def _release(self) -> None:
        # Closing would do it too, but perhaps not before the next run asks.
        with suppress(SqlmineError):
            self._schema.database.execute("SELECT pg_advisory_unlock_all()")

    @contextmanager
    def schema(self) -> Iterator[RunLog | None]:
        yield self._schema

    def begin(self, run: Run, current: Run | None) -> None:
        schema, database = self._schema, self._schema.database
        schema.create()
        values = {
            "schema": schema.name,
            "store": current and current.store and schema.store(current.store, "itemsets"),
        }
        [(missing,)] = database.fetch(database.sql("store/missing_privilege"), values)
        if missing:
            raise RunError(
                f"A privilege is missing on {database.label}: this role needs {missing}. "
                "Have it granted, or pass another --name or --schema."
            )
        for dead in schema.unfinished(run.name):
            dead.abandon()
            schema.update(dead)
        schema.add(run)

    def publish(self, run: Run, contents: Contents) -> None:
        publish.publish(self._schema, run, contents, self._workspace)

    def record(self, run: Run, error: BaseException | None) -> None:
        # On a new connection, since the old one may be what failed.
        with connect(self.location) as database:
            schema = RunLog(database, self._schema.name)
            if run.run_id is not None:
                schema.update(run)
            elif schema.has_runs():
                schema.add(run)


class FileResultLock(ResultLock):
    """The file is open for writing only while a run is published or recorded."""

    def __init__(self, location: str, workspace: Workspace, stack: ExitStack) -> None:
        super().__init__(location, workspace, stack)
        self._file = Path(location).expanduser().resolve()
        self._lock: LockFile | None = None
        source = workspace.options.db
        self._is_source = bool(source and Path(source).expanduser().resolve() == self._file)
        if self._is_source and self._exists():
            # Two runs that both read the file would each keep the other from publishing.
            self._locked("", f"the file {location}")
            with self._opened(self.location, BRIEFLY):
                pass

    def take(self, name: str) -> None:
        self._lock = self._locked(name, f"the result {name!r} in {self.location}")

    @contextmanager
    def schema(self) -> Iterator[RunLog | None]:
        if not self._exists():
            yield None
            return
        # For writing where possible, since only that notices readers in other processes.
        with self._opened(self.location, BRIEFLY, read_only=self._is_source) as schema:
            yield schema

    def begin(self, run: Run, current: Run | None) -> None:
        assert self._lock
        for dead in self._lock.unrecorded:
            dead.abandon()
        self._lock.unrecorded.append(run)
        self._lock.save()

    def publish(self, run: Run, contents: Contents) -> None:
        assert self._lock
        waiting = unpublished(self.location, self._workspace.options.schema, run.name)
        try:
            with self._opened(self.location, _AFTER_MINING) as schema:
                with schema.database.transaction():
                    self._record(schema, self._lock.unrecorded[:-1])
                    publish.publish(schema, run, contents, self._workspace)
                self._lock.unrecorded.clear()
        except BusyError as busy:
            raise self._set_aside(run, contents, waiting, busy) from None
        remove_file(waiting)

    def record(self, run: Run, error: BaseException | None) -> None:
        runs = self._lock.unrecorded if self._lock else [run]
        if not self._exists() and (isinstance(error, InputError) or run.status == "interrupted"):
            runs.clear()  # a false start leaves no file behind
        if runs:
            with _writing, connect(self.location, self._workspace) as database:
                with database.transaction():
                    self._record(RunLog(database, self._workspace.options.schema), runs)
                runs.clear()

    def _set_aside(self, run: Run, contents: Contents, file: Path, busy: BusyError) -> BusyError:
        remove_file(file)
        file.touch(0o600)
        shutil.copymode(self._file, file)
        with self._opened(str(file), 0) as schema:
            publish.publish(schema, replace(run), contents, self._workspace)
        command = ["sqlmine", "publish", run.name, "--db", self.location]
        if self._workspace.options.schema:
            command += ["--schema", self._workspace.options.schema]
        return BusyError(
            f"{busy} The result is kept in {file}. Query it there, or once the file is free, run: "
            f"{shlex.join(command)}"
        )

    def _record(self, schema: RunLog, runs: list[Run]) -> None:
        schema.create()
        for run in runs:
            run.abandon()
            schema.add(run)

    def _exists(self) -> bool:
        return self._file.exists() and self._file.stat().st_size > 0

    def _locked(self, name: str, what: str) -> LockFile:
        path = beside(self._file, self._workspace.options.schema if name else None, name, "lock")
        return self._stack.enter_context(
            retry_while_busy(lambda: LockFile(path, what), self._workspace)
        )

    @contextmanager
    def _opened(self, file: str, at_least: float, read_only: bool = False) -> Iterator[RunLog]:
        workspace = self._workspace
        with (
            _writing,
            retry_while_busy(
                lambda: connect(file, workspace, read_only=read_only), workspace, at_least
            ) as database,
        ):
            yield RunLog(database, workspace.options.schema)


def unpublished(location: str, schema: str | None, name: str) -> Path:
    """Where a result waits that found its DuckDB file busy."""
    return beside(Path(location).expanduser().resolve(), schema, name, "unpublished.duckdb")


def remove_file(database: Path) -> None:
    for file in (database, Path(f"{database}.wal")):
        with suppress(OSError):
            file.unlink()
