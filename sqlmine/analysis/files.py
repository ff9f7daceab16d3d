"""Writing a file so that a reader sees the old one or the new one, and never a part."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlmine.errors import InputError, RunError

_DRAFT = ".sqlmine-{}.part"
_DUCKDB_MARK = slice(8, 12), b"DUCK"


@contextmanager
def replacing(given: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    path = Path(given).expanduser().resolve()
    try:
        refuse_overwriting_input(path)
        _sweep(path.parent)
        draft, file = _new_draft(path.parent)
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror}. Pass another --out.") from None
    try:
        with file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise RunError(f"Could not write {given}, and left it as it was: {error}") from None
    finally:
        draft.unlink(missing_ok=True)


def _new_draft(folder: Path) -> tuple[Path, IO[bytes]]:
    """Its writer holds a lock on it, so a draft with no lock is a killed process's."""
    while True:
        draft = folder / _DRAFT.format(secrets.token_hex(6))
        file = draft.open("xb")
        with suppress(OSError):  # where there are no locks, there is no sweeping either
            fcntl.flock(file, fcntl.LOCK_EX)
        if draft.exists():  # else it was swept just before it was locked
            return draft, file
        file.close()


def _sweep(folder: Path) -> None:
    for draft in folder.glob(_DRAFT.format("[0-9a-f]" * 12)):
        with suppress(OSError), draft.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            draft.unlink()


def refuse_overwriting_input(path: Path) -> None:
    """For `mine`, --out names a database, so one may be given here by habit."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Pass a file's name as --out.")
    where, mark = _DUCKDB_MARK
    with path.open("rb") as file:
        if file.read(where.stop)[where] == mark:
            raise InputError(
                f"{path} is a database, and --out would overwrite it. To read from it, pass --db."
            )
