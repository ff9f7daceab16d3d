"""The lock by which DuckDB keeps other processes from a file."""

import fcntl
import os
from contextlib import suppress
from pathlib import Path


def restore_lock(path: Path) -> None:
    """Lock a file again if the caller has it attached.

    A POSIX lock ends when the process closes any descriptor of the file, and DuckDB opens and
    closes one of its own when it is asked for a file that another instance has attached.
    """
    by_mode = {}
    for descriptor in map(int, os.listdir("/dev/fd") if Path("/dev/fd").exists() else ()):  # noqa: PTH208
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                writes = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_RDWR
                by_mode[fcntl.LOCK_EX if writes else fcntl.LOCK_SH] = descriptor
    if by_mode:
        mode = fcntl.LOCK_EX if fcntl.LOCK_EX in by_mode else fcntl.LOCK_SH
        with suppress(OSError):
            fcntl.lockf(by_mode[mode], mode | fcntl.LOCK_NB)
