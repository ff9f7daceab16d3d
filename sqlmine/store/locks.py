"""Lock files, and waiting for what is busy. Every lock ends with the process that holds it."""

import fcntl
import hashlib
import json
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from sqlmine.engines import Database
from sqlmine.errors import BusyError, InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.run import Run

# How long to wait even without --wait: for a DuckDB file that is being read, as it is for a run's
# summary, and for what is sure to end, such as another run's turn or a query on a server.
READER_SECONDS = 5.0
_LONG_SECONDS = 600.0
_RETRY_SECONDS = 0.1


def retry_while_busy[T](
    attempt: Callable[[], T],
    workspace: Workspace,
    at_least: float = 0,
    at_most: float | None = None,
) -> T:
    """Repeat an attempt while it finds something busy, for --wait within these seconds."""
    wait = workspace.options.wait
    seconds = min(max(wait.total_seconds() if wait else 0, at_least), at_most or math.inf)
    began, told = time.monotonic(), False
    while True:
        try:
            return attempt()
        except BusyError:
            waited = time.monotonic() - began
            if waited >= seconds:
                raise
            if waited > 1 and not told:
                told = True
                workspace.progress.note(f"The result is held; waiting up to {seconds:,.0f} s.")
        time.sleep(_RETRY_SECONDS)


def alter_between_readers(database: Database, statements: list[str], workspace: Workspace) -> None:
    """Run statements that lock readers out, without ever deadlocking with one."""
    if script := ";\n".join(statements):
        retry_while_busy(lambda: database.ddl_with_lock_timeout(script), workspace, _LONG_SECONDS)


def file_turn(location: str, workspace: Workspace, at_most: float | None = None) -> LockFile:
    """The right to open a DuckDB file next, for which sqlmine's runs and threads wait in turn."""
    path = companion_file(location, None, "", "lock")
    return retry_while_busy(
        lambda: LockFile(path, f"the file {location}"), workspace, _LONG_SECONDS, at_most
    )


def companion_file(location: str, schema: str | None, name: str, suffix: str) -> Path:
    """A path next to a DuckDB file that belongs to one name in it."""
    file = Path(location).expanduser().resolve()
    key = digest((schema or "main").lower(), name.lower()).hex()[:12]
    return file.with_name(f"{file.name}.{key}.{suffix}")


class LockFile:
    """An exclusive lock, held through a small file.

    It also lists the runs that are not in sqlmine_runs yet, so that the next holder can record
    one that was killed or found the database busy. With none to list, it is removed.
    """

    def __init__(self, path: Path, what: str) -> None:
        self.path = path
        while True:
            try:
                self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b", 0)
            except OSError as error:
                raise InputError(
                    f"Cannot write in {path.parent}: {error.strerror}. Pass another --out."
                ) from None
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._file.close()
                raise held(what) from None
            if os.fstat(self._file.fileno()).st_nlink:  # else its last holder has just removed it
                break
            self._file.close()
        self.unrecorded: list[Run] = []
        for line in self._file.read().splitlines():
            with suppress(ValueError, TypeError):  # cut short by a full disk
                self.unrecorded.append(Run.from_plain(json.loads(line)))

    def save(self) -> None:
        with suppress(OSError):
            self._file.seek(0)
            self._file.write(
                b"".join(f"{json.dumps(r.plain())}\n".encode() for r in self.unrecorded)
            )
            self._file.truncate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.unrecorded:
            self.save()
        else:
            self.path.unlink(missing_ok=True)
        self._file.close()


def digest(*parts: str) -> bytes:
    return hashlib.sha256(json.dumps(["sqlmine", *parts]).encode()).digest()


def advisory_key(schema: str, name: str) -> int:
    """Of the lock on a name in PostgreSQL."""
    return int.from_bytes(digest(schema, name)[:8], signed=True)


def held(what: str) -> BusyError:
    return BusyError(f"Another run holds {what}. Try again when it has ended, or pass --wait 10m.")
