"""Writing a file so that a reader sees the old one or the new one, and never a part."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlmine.analysis.inputs import is_input, recorded_inputs
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError, RunError
from sqlmine.options.keywords import Location
from sqlmine.runtime.scratch import new_locked_file, remove_locked_file
from sqlmine.sources.formats.paths import file_format


@contextmanager
def replacing(given: Location, session: ResultSession) -> Iterator[IO[bytes]]:
    """A draft that takes the place of the file at the end, unless that is the result's input."""
    path, result = (session.workspace.folder / Path(given).expanduser()).resolve(), session.result
    try:
        check_replaceable(path, recorded_inputs(result), result.run.started_at.timestamp())
        draft = new_locked_file(path.parent)
    except OSError as error:
        raise InputError(f"Cannot write {given}: {error.strerror}. Pass another --out.") from None
    try:
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft.name)
        yield draft
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(path)
    except OSError as error:
        raise RunError(f"Could not write {given}, and left it as it was: {error}") from None
    finally:
        remove_locked_file(draft)


def check_replaceable(path: Path, inputs: Iterable[Path], read_at: float) -> None:
    """Refuse a path that holds a database, a job file or one of `inputs`, read at that time."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{str(path)!r} is not a regular file. Pass a file's name as --out.")
    if path.resolve().suffix == ".toml":
        raise InputError(f"{str(path)!r} may be a job file. Pass another --out.")
    # For `mine`, --out names a database, so one may be given here by habit.
    if file_format(path) in ("duckdb", "sqlite"):
        raise InputError(
            f"{str(path)!r} is a database, and --out would overwrite it. To read it, pass --db."
        )
    if is_input(path, inputs, read_at):
        raise InputError(f"{str(path)!r} is an input, and would be lost. Pass another --out.")
