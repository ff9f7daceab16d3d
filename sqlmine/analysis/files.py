"""Writing a file so that a reader sees the old one or the new one, and never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from sqlmine.errors import InputError, RunError

_DUCKDB_MARK = slice(8, 12), b"DUCK"


@contextmanager
def replacing(given: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    path = Path(given).expanduser().resolve()
    draft = path.parent / f".sqlmine-{secrets.token_hex(6)}.part"
    try:
        _refuse_precious(path)
        file = draft.open("xb")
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


def _refuse_precious(path: Path) -> None:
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
