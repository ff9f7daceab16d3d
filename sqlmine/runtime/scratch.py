"""A private folder for one run's files, which goes when the run does."""

import fcntl
import itertools
import os
import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path

from sqlmine.errors import InputError

_PREFIX = "sqlmine-scratch-"


def cache_folder() -> Path:
    """The user's cache folder. The temporary one is often RAM, so it serves only without a home."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sqlmine")
    with suppress(OSError):
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.access(cache, os.W_OK):
        return cache
    cache = Path(tempfile.gettempdir(), f"sqlmine-{os.getuid()}")
    cache.mkdir(mode=0o700, exist_ok=True)
    if cache.lstat().st_uid != os.getuid():
        raise InputError(f"{cache} belongs to another user. Set XDG_CACHE_HOME to your own folder.")
    return cache


class Scratch:
    """Its owner holds a lock on the folder, so a folder with no lock is a dead run's."""

    def __init__(self, work_dir: str | None) -> None:
        self.work_dir = Path(work_dir).expanduser().absolute() if work_dir else cache_folder()
        try:
            self.work_dir.mkdir(parents=True, exist_ok=True)
            # Nobody may sweep between another run's making its folder and locking it.
            turn = _lock(self.work_dir, fcntl.LOCK_EX)
            try:
                _sweep(self.work_dir)
                self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=self.work_dir))
                held = _lock(self.folder, fcntl.LOCK_EX)
            finally:
                os.close(turn)
        except OSError as error:
            raise InputError(
                f"Cannot write scratch files in {self.work_dir}: {error.strerror}. "
                "Pass another --work-dir."
            ) from None
        self.remove = weakref.finalize(self, _remove, self.folder, held)
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def path(self, name: str) -> Path:
        """A new path whose last part ends in `name`."""
        with self._lock:
            return self.folder / f"{next(self._numbers)}-{name}"


def _lock(folder: Path, mode: int) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, mode)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _remove(folder: Path, descriptor: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.close(descriptor)


def _sweep(work_dir: Path) -> None:
    for folder in work_dir.glob(_PREFIX + "*"):
        with suppress(OSError):
            _remove(folder, _lock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
