"""Finished parts of a search, kept on disk so that a run that dies can be taken up again.

A file holds some items and all the itemsets that they own, so each is of use without the others.
Its name is JOB-SEARCH-CHECKSUM. Only the run that holds the job's result writes that job's files.
"""

import hashlib
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from sqlmine.mined import ITEMSETS, Sink
from sqlmine.runtime.arrays import from_lists, to_arrow, to_lists
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

LIFETIME_SECONDS = 7 * 86400
LEAST_SECONDS_APART = 0.25  # so a quick job writes none
_MOST_TIME_SAVING = 0.2  # of the time spent searching


class Checkpoints:
    """Those of one job. They only ever save time, so a disk that refuses them fails no run."""

    def __init__(self, job: str, workspace: Workspace) -> None:
        self._folder = workspace.scratch.work_dir / f"sqlmine-checkpoints-{os.getuid()}"
        self._job = self._search = _digest(job)
        self._progress = workspace.progress

    def restore(self, search: str, sink: Sink) -> np.ndarray:
        """Pass on the saved itemsets of this search. Returns the items that are finished."""
        self._search = f"{self._job}-{_digest(search)}"
        finished = [np.zeros(0, np.int32)]
        for path in self._files(self._job):
            if not _is_sound(path, self._search):
                _remove(path)
                continue
            with pa.OSFile(str(path)) as file:
                batches = pa.ipc.open_stream(file)
                finished.append(from_lists(batches.read_next_batch()["codes"])[1])
                for batch in batches:
                    sink(batch)
        return np.concatenate(finished)

    def follow(self, steps: Iterator[np.ndarray], itemsets: Spool) -> None:
        """Take the steps of a search that fills `itemsets`, and now and then save the new ones."""
        saved, items, pause = len(itemsets), [], LEAST_SECONDS_APART
        since = time.monotonic()
        for finished in steps:
            items.append(finished)
            if (began := time.monotonic()) - since >= pause:
                if not self._save(items, (itemsets[at] for at in range(saved, len(itemsets)))):
                    break
                saved, items, since = len(itemsets), [], time.monotonic()
                pause = max((since - began) / _MOST_TIME_SAVING, LEAST_SECONDS_APART)
        for _ in steps:
            pass

    def discard(self) -> None:
        """Remove this search's files, or all of the job's if it began no search."""
        for path in self._files(self._search):
            _remove(path)

    def expire(self) -> None:
        """Remove every job's files that are too old to be wanted."""
        for path in self._files(""):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > LIFETIME_SECONDS:
                    _remove(path)

    def _save(self, items: list[np.ndarray], itemsets: Iterable[pa.RecordBatch]) -> bool:
        codes = np.concatenate(items).astype(np.int32)
        columns = [to_lists(np.array([0, len(codes)], np.int32), codes), to_arrow(np.zeros(1, int))]
        partial = self._folder / f"{self._search}-partial"
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            if not self._is_private():
                raise OSError(0, "others have access to it")
            with open(partial, "wb", opener=_for_owner_alone) as file:
                with pa.ipc.new_stream(file, ITEMSETS) as out:
                    out.write_batch(pa.record_batch(columns, schema=ITEMSETS))
                    for batch in itemsets:
                        out.write_batch(batch)
                file.flush()
                os.fsync(file.fileno())
            partial.rename(self._folder / f"{self._search}-{_checksum(partial)}")
            _sync_folder(self._folder)
        except OSError as error:
            self._progress.note(
                f"Going on without checkpoints: cannot write in {self._folder}: {error.strerror}."
            )
            return False
        finally:
            _remove(partial)
        return True

    def _files(self, prefix: str) -> list[Path]:
        return sorted(self._folder.glob(prefix + "*")) if self._is_private() else []

    def _is_private(self) -> bool:
        """The work folder may be shared, and what is planted here would become a result."""
        try:
            status = self._folder.lstat()
        except OSError:
            return False
        return status.st_uid == os.getuid() and not status.st_mode & 0o077


def _is_sound(path: Path, search: str) -> bool:
    try:
        return path.name.startswith(search) and path.name == f"{search}-{_checksum(path)}"
    except OSError:
        return False


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def _checksum(path: Path) -> str:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc = zlib.crc32(block, crc)
    return f"{crc:08x}"


def _for_owner_alone(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
