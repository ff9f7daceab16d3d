"""Writing a file so that a reader sees the old one or the new one, and never a part."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sqlmine.analysis.inputs import is_input, is_our_output, is_remote_input, recorded_inputs
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError, RunError
from sqlmine.options.keywords import Location
from sqlmine.runtime.scratch import new_locked_file, remove_locked_file
from sqlmine.sources.formats.lakes import refuse_lake_tables, refuse_local_lake_tables
from sqlmine.sources.formats.paths import file_format
from sqlmine.sources.object_store import Remote, is_remote


@contextmanager
def replacing(
    given: Location, session: ResultSession, also_read: Iterable[Path] = ()
) -> Iterator[IO[bytes]]:
    """A draft that takes the place of the file or the object at the end.

    It is refused if that is an input of the result, or is among `also_read` (see `named_inputs`).
    """
    workspace, result = session.workspace, session.result

    def check(place: Path | Remote) -> None:
        check_replaceable(place, recorded_inputs(result), result.run.started_at.timestamp())
        check_replaceable(place, also_read, time.time())

    if is_remote(given):
        remote = Remote.at(str(given))
        check(remote)
        with (path := workspace.scratch.path("upload")).open("wb") as file:
            yield file
        remote.upload(path)
        path.unlink()
        return
    if "://" in str(given):
        raise InputError("Files go to a path, or to an s3://, gs:// or abfs:// URL. Check --out.")
    path = (workspace.folder / Path(given).expanduser()).resolve()
    try:
        check(path)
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


def check_replaceable(path: Path | Remote, inputs: Iterable[Path], read_at: float) -> None:
    """Refuse a path that holds a database, a job file or one of `inputs`, read at that time."""
    if isinstance(path, Remote):
        if path.is_file():
            _refuse_table_files(lambda: refuse_lake_tables([str(path)], path.sees), path)
            if is_remote_input(str(path), inputs):
                raise _would_be_lost(path)
        return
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
        raise _would_be_lost(path)
    if not is_our_output(path):
        _refuse_table_files(lambda: refuse_local_lake_tables([path]), path)


def _would_be_lost(path: Path | Remote) -> InputError:
    return InputError(f"{str(path)!r} is an input, and would be lost. Pass another --out.")


def _refuse_table_files(refuse: Callable[[], None], path: Path | Remote) -> None:
    try:
        refuse()
    except InputError:
        raise InputError(f"{str(path)!r} belongs to a lake table. Pass another --out.") from None
