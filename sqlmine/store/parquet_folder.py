"""A result as a new folder: one of Parquet files for each stored relation, and `run.json`.

`run.json` is written last, so a folder that has it is complete.
"""

import json
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

import pyarrow as pa
lazy import pyarrow.parquet as pq

from sqlmine.errors import InputError, RunError
from sqlmine.mined import Mined
from sqlmine.options import Options
from sqlmine.options.values import MIB
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.threads import threaded_map
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.object_store import Remote, is_remote, reaching
from sqlmine.store.decode import Decoded
from sqlmine.store.memory_result import MemoryResult
from sqlmine.store.relations import STORED_KINDS, ResultSchema
from sqlmine.store.run import Run

RUN_ID = 1
_FILE_BYTES = 32 * MIB  # before compression
_BATCH_ROWS = 8192


class Storage(Protocol):
    """A folder that need not exist yet. Names are relative to it."""

    location: str

    def names(self) -> list[str]:
        """What it holds."""

    def put(self, file: Path, name: str) -> None:
        """Add a copy of a file, which appears whole or not at all."""

    def remove(self, name: str) -> None:
        """A file, or a folder with all that it holds."""

    def files(self, name: str) -> Iterator[pa.NativeFile]:
        """Opens the Parquet files of one relation, in order."""


class LocalStorage:
    def __init__(self, given: str) -> None:
        self._folder = Path(given.removeprefix("file://")).expanduser().absolute()
        self.location = str(self._folder)

    def names(self) -> list[str]:
        with self._explaining():
            return [each.name for each in self._folder.iterdir()] if self._folder.exists() else []

    def put(self, file: Path, name: str) -> None:
        path = self._folder / name
        with self._explaining():
            path.parent.mkdir(parents=True, exist_ok=True)
            file.move(path.with_name(f".{path.name}")).replace(path)

    def remove(self, name: str) -> None:
        if (path := self._folder / name).is_dir():
            shutil.rmtree(path)
        for each in (path, path.with_name(f".{name}")):
            each.unlink(missing_ok=True)

    def files(self, name: str) -> Iterator[pa.NativeFile]:
        return (pa.OSFile(bytes(each)) for each in sorted((self._folder / name).glob("*.parquet")))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(
                f"Cannot write {self.location}: {error.strerror}. Pass another --out-parquet."
            ) from None


class RemoteStorage:
    def __init__(self, url: str) -> None:
        self._folder = Remote.at(url)
        self.location = str(self._folder)

    def names(self) -> list[str]:
        return [""] if self._folder.is_file() else list(self._folder.listing())

    def put(self, file: Path, name: str) -> None:
        (self._folder / name).upload(file)

    def remove(self, name: str) -> None:
        for each in self.names():
            if each.partition("/")[0] == name:
                (self._folder / each).unlink()

    def files(self, name: str) -> Iterator[pa.NativeFile]:
        folder = self._folder / name
        return ((folder / each).open() for each in folder.listing())


def storage_at(given: str) -> Storage:
    if is_remote(given):
        return RemoteStorage(given)
    if "://" in given.removeprefix("file://"):
        raise InputError("Without Spark, --out-parquet takes a path, s3://, gs:// or abfs://.")
    return LocalStorage(given)


def refuse_other_destinations(options: Options) -> None:
    if options.out or options.name or options.schema:
        raise InputError(
            "--out-parquet writes a folder and no database. Drop --out, --name and --schema."
        )
    if options.max_basket_change is not None:
        raise InputError(
            "A new folder has no earlier result for --max-basket-change. Pass --min-baskets."
        )


def refuse_unless_empty(storage: Storage, own: str | None = None) -> None:
    if set(storage.names()) - {own}:
        raise InputError(
            f"{storage.location} is not an empty folder, and sqlmine overwrites no files. "
            "Pass a new --out-parquet."
        )


@contextmanager
def open_folder(
    storage: Storage, run: Run, result_schema: ResultSchema, workspace: Workspace
) -> Iterator[Folder]:
    """Claims a folder that is new or empty. An error in the block removes what was written."""
    folder, claim = Folder(storage, run, result_schema, workspace), f"_run-{secrets.token_hex(6)}"
    refuse_unless_empty(storage)
    try:
        # Of two runs that start together, at least one sees the other's claim.
        folder.write(claim, Path.touch)
        refuse_unless_empty(storage, claim)
        try:
            yield folder
        except BaseException:
            with suppress(Exception):  # the first error is the one to report
                for name in ("run.json", *STORED_KINDS):
                    storage.remove(name)
            raise
    finally:
        with suppress(Exception):
            storage.remove(claim)


@dataclass
class Folder:
    storage: Storage
    run: Run
    result_schema: ResultSchema
    workspace: Workspace

    def publish(self, mined: Mined, itemsets_written: int | None = None) -> ParquetResult:
        """`itemsets_written` counts the itemsets that are in the folder already."""
        run = self.run
        run.count(mined)
        result = ParquetResult(self)
        self.workspace.phase("writing Parquet")
        decoded = Decoded(mined, self.result_schema)
        for kind in result.relations:
            if kind == "itemsets" and itemsets_written is not None:
                run.itemsets = itemsets_written
            else:
                self._write_relation(kind, decoded.reader(kind, RUN_ID))
        run.finish(self.workspace)
        self.write("run.json", lambda file: file.write_text(json.dumps(result.summary(), indent=2)))
        return result

    def write(self, name: str, fill: Callable[[Path], object]) -> None:
        fill(file := self.workspace.scratch.path("output"))
        self.storage.put(file, name)
        file.unlink(missing_ok=True)

    def _write_relation(self, kind: str, reader: pa.RecordBatchReader) -> None:
        def write(numbered: tuple[int, pa.Table]) -> None:
            number, rows = numbered
            self.write(f"{kind}/part-{number:05}.parquet", lambda f: pq.write_table(rows, f))

        threads = self.workspace.threads
        size = min(self.workspace.budget() // 16, _FILE_BYTES)
        parts = enumerate(joined_to(size, reader, pa.Table.from_batches))
        if not list(threaded_map(write, parts, threads)):  # a file still tells the columns
            write((0, pa.Table.from_batches([], reader.schema)))


class ParquetResult(MemoryResult):
    """A result that is read from its folder for each question."""

    location: str

    def __init__(self, folder: Folder) -> None:
        written = _Written(folder.storage, folder.run, folder.result_schema)
        super().__init__(folder.run, cast(Decoded, written), folder.workspace)
        self.location = folder.storage.location

    @property
    def relations(self) -> tuple[str, ...]:
        return tuple(kind for kind in super().relations if kind in STORED_KINDS)

    def relation(self, kind: str) -> str:
        return f"{self.location}/{kind}"


@dataclass
class _Written:
    """The rows of a folder, in place of those that `Decoded` would make."""

    storage: Storage
    run: Run
    result_schema: ResultSchema
    spilled = False

    def reader(self, kind: str, run_id: int) -> pa.RecordBatchReader:
        schema, files = self.result_schema.schema(kind), self.storage.files(kind)

        def batches() -> Iterator[pa.RecordBatch]:
            missing = getattr(self.run, kind) or 0
            with reaching(self.storage.location):
                for file in files:
                    parquet = pq.ParquetFile(file, coerce_int96_timestamp_unit="us")
                    missing -= parquet.metadata.num_rows
                    yield from (each.cast(schema) for each in parquet.iter_batches(_BATCH_ROWS))
            if missing:
                raise RunError(f"{self.storage.location} was moved or changed. Mine it again.")

        return pa.RecordBatchReader.from_batches(schema, batches())

    def table(self, kind: str, run_id: int, threads: int) -> pa.Table:
        return self.reader(kind, run_id).read_all()
