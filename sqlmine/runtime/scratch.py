"""Temporary files and folders. Those of a killed run are removed by a later one."""

import fcntl
import itertools
import os
import secrets
import shutil
import tempfile
import time
import weakref
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO

from sqlmine.errors import InputError

_OTHER_HOSTS_AFTER = 7 * 86400  # seconds


def configured_cache_folder() -> Path | None:
    with suppress(RuntimeError):  # no HOME and no passwd entry
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sqlmine")
    return None


def cache_folder() -> Path:
    """The user's cache folder. The temporary one is often RAM, so it serves only without that."""
    with suppress(OSError):
        if cache := configured_cache_folder():
            cache.mkdir(mode=0o755, parents=True, exist_ok=True)  # an image's users share kernels
            if os.access(cache, os.W_OK):
                return cache
    cache = Path(tempfile.gettempdir(), f"sqlmine-{os.getuid()}")
    cache.mkdir(mode=0o700, exist_ok=True)
    if cache.lstat().st_uid != os.getuid():
        raise InputError(f"{cache} belongs to another user. Set XDG_CACHE_HOME to your own folder.")
    return cache


class Scratch:
    """A private folder for one run's files. It goes when the run does."""

    def __init__(self, work_dir: str | None) -> None:
        self.work_dir = Path(work_dir).expanduser().absolute() if work_dir else cache_folder()
        try:
            self.work_dir.mkdir(parents=True, exist_ok=True)
            lock = new_locked_file(self.work_dir)
            self.remove = weakref.finalize(self, remove_locked_file, lock)
            self.folder = Path(lock.name).with_suffix("")
            self.folder.mkdir(mode=0o700)
        except OSError as error:
            raise InputError(
                f"Cannot write scratch files in {self.work_dir}: {error.strerror}. "
                "Pass another --work-dir."
            ) from None
        self._numbers = itertools.count()

    def path(self, name: str) -> Path:
        """A new path whose last part ends in `name`. Any thread may ask."""
        return self.folder / f"{next(self._numbers)}-{name}"


def new_locked_file(folder: Path) -> IO[bytes]:
    """A temporary file that is locked while it is open. A folder of its stem belongs to it.

    Such files with no lock were left by killed processes, and are removed first. Not every shared
    disk shows one host the locks of another, so the name tells the host.
    """
    host = _host_ids()
    for path in folder.glob(".sqlmine-*-*-*.tmp"):
        with suppress(OSError), path.open("r+b") as left:
            is_old = time.time() - path.stat().st_mtime > _OTHER_HOSTS_AFTER
            if is_old or set(host) & set(path.name.split("-")):
                fcntl.flock(left, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove_locked_file(left)
    while True:
        path = folder / f".sqlmine-{'-'.join(host)}-{secrets.token_hex(6)}.tmp"
        file = path.open("xb")
        with suppress(OSError):  # where there are no locks, nothing is removed either
            fcntl.flock(file, fcntl.LOCK_EX)
        if path.exists():  # else it was removed just before it was locked
            return file
        file.close()


def remove_locked_file(file: IO[bytes]) -> None:
    with suppress(OSError), file:
        shutil.rmtree(Path(file.name).with_suffix(""), ignore_errors=True)
        Path(file.name).unlink()


def _host_ids() -> list[str]:
    """The host's name, which outlasts a reboot, and its boot, which its containers share."""
    name = boot = os.uname().nodename
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return [f"{zlib.crc32(os.fsencode(text)):08x}" for text in (name, boot)]
