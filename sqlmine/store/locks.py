"""Keeps two runs of one name apart. Both kinds of lock end with the process that holds them."""

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from sqlmine.errors import BusyError, InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.run import Run
from sqlmine.store.run_log import RunLog

_RETRY_SECONDS = 0.1


def retry_while_busy[T](attempt: Callable[[], T], workspace: Workspace, at_least: float = 0) -> T:
    """Repeat an attempt while it finds something busy, for as long as --wait allows."""
    wait = workspace.options.wait
    seconds = max(wait.total_seconds() if wait else 0, at_least)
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


def hold_on_server(schema: RunLog, name: str) -> None:
    """Hold a name until the connection closes."""
    key = int.from_bytes(_digest(schema.name, name)[:8], signed=True)
    if schema.database.fetch("SELECT pg_try_advisory_lock($key)", {"key": key}) != [(True,)]:
        raise _held(f"the result {name!r} in {schema.database.label}")


def beside(file: Path, schema: str | None, name: str, suffix: str) -> Path:
    """A path next to a DuckDB file that belongs to one name in it."""
    key = _digest((schema or "main").lower(), name.lower()).hex()[:12]
    return file.with_name(f"{file.name}.{key}.{suffix}")


class LockFile:
    """Holds a name in a DuckDB file, which itself stays free for readers.

    It also lists the runs that are not in sqlmine_runs yet, so that the next holder can record
    one that was killed or found the database busy. With none to list, it is removed.
    """

    def __init__(self, path: Path, what: str) -> None:
        self._path = path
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
                raise _held(what) from None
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
            self._path.unlink(missing_ok=True)
        self._file.close()


def _digest(*parts: str) -> bytes:
    return hashlib.sha256(json.dumps(["sqlmine", *parts]).encode()).digest()


def _held(what: str) -> BusyError:
    return BusyError(f"Another run holds {what}. Try again when it has ended, or pass --wait 10m.")
