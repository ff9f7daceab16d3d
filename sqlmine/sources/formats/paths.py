"""From a file, a folder, a glob or standard input to a list of files in one format."""

import glob
import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import BinaryIO
from urllib.parse import unquote

import pyarrow as pa

from sqlmine.errors import InputError, RunError, did_you_mean
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.lakes import refuse_local_lake_tables
from sqlmine.sources.object_store import is_remote
lazy from sqlmine.sources.formats.objects import find_objects

_COMPRESSED = (".gz", ".zst", ".zstd", ".bz2")
_FORMATS = {
    suffix: name
    for name, suffixes in {
        "parquet": ".parquet .parq .pq",
        "csv": ".csv",
        "tsv": ".tsv .tab",
        "jsonl": ".jsonl .ndjson .json",
        "xlsx": ".xlsx .xlsm",
        "arff": ".arff",
        "fimi": ".dat .fimi .spmf",
        "text": ".txt",
    }.items()
    for suffix in suffixes.split()
}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Stamps(dict[Path, tuple[int, int] | None]):
    """The size and time of some files, to tell whether they change while they are read."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        super().__init__((path, _stamp(path)) for path in paths)

    def verify(self, paths: Iterable[Path] = ()) -> None:
        for path in paths or self:
            if _stamp(path) != self[path]:
                raise changed(path)


def changed(place: object) -> RunError:
    return RunError(
        f"{place} changed while it was read. Run again when it is complete. "
        "Earlier results are unchanged."
    )


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


@dataclass(frozen=True)
class Files:
    """The files of one source."""

    paths: list[Path]
    root: Path  # only folders below it are partitions
    format: str
    label: str
    name: str | None
    identity: str
    stamps: Stamps
    sheet: str | None = None
    row_groups: range | None = None  # of one Parquet file, for a task that reads only these
    remote: bool = False

    def verify(self) -> None:
        self.stamps.verify(self.paths)

    def open(self, path: Path) -> pa.NativeFile:
        return pa.OSFile(bytes(path))

    def place(self, path: Path) -> str:
        return str(path)

    def label_of(self, path: Path) -> str:
        return self.label if len(self.paths) == 1 else self.place(path)

    def partitions(self, path: Path) -> dict[str, str | None]:
        return partitions_in(path.relative_to(self.root).parts[:-1])


def partitions_in(folders: Iterable[str]) -> dict[str, str | None]:
    """The values that folders named `column=value` give to the rows of the files below them."""
    return {
        unquote(column): None if value == _NULL_PARTITION else unquote(value)
        for column, equals, value in (folder.partition("=") for folder in folders)
        if equals
    }


def names_files(given: str, folder: Path = Path()) -> bool:
    """Whether text that opens like a SELECT is a path after all, such as `from shop.csv`."""
    has_suffix = bool(format_by_name(Path(given)))
    return os.path.lexists(folder / given) or (
        has_suffix and not re.search(r"(?i).\bfrom\s", given)
    )


def find_files(given: str | os.PathLike[str], workspace: Workspace) -> Files:
    label = os.fspath(given)
    if label == "-":
        return _copied(sys.stdin.buffer, "Standard input", workspace)
    if is_remote(label):
        return find_objects(label, workspace)
    if "://" in label.removeprefix("file://"):
        raise InputError(
            "The source is a URL. For a database, pass it as --db with a table or a SELECT as the "
            "source. Files are read from s3://, gs:// and abfs://; download any other first."
        )
    try:
        return _find(from_folder(label, workspace.folder), label, workspace)
    except OSError as error:
        raise InputError(f"Cannot read {label[:200]}: {error.strerror}. Check the path.") from None


def from_folder(given: str, folder: Path) -> Path:
    return folder.absolute() / os.path.expanduser(given.removeprefix("file://"))  # noqa: PTH111


def matching_files(pattern: str, folder: Path) -> list[Path]:
    """The files that DuckDB may read for this path or glob."""
    matches = glob.glob(os.path.expanduser(pattern), root_dir=folder, recursive=True)  # noqa: PTH111, PTH207
    paths = [folder / match for match in {*matches, pattern}]
    inside = (_in_folder(p) if p.is_dir() and "*" not in pattern else [p] for p in paths)
    return [path for path in itertools.chain.from_iterable(inside) if path.is_file()]


def _find(path: Path, label: str, workspace: Workspace) -> Files:
    if path.is_file():
        paths, root, name = [path], path.parent, stem(path)
    elif path.is_dir() and label:
        paths, root, name = _in_folder(path), path, stem(path.resolve())
    elif path.exists() and label:
        with path.open("rb") as pipe:
            return _copied(pipe, label, workspace)
    elif sheet := sheet_named(str(path))[1]:
        book = _find(Path(sheet_named(str(path))[0]), label.removesuffix(f"#{sheet}"), workspace)
        return replace(book, name=sheet, identity=f"{book.identity}#{sheet}", sheet=sheet)
    else:
        paths, root = _matching(path, label)
        name = root.resolve().name if glob.has_magic(stem(path)) else stem(path)
    stamps = Stamps(paths)
    kinds = {file: file_format(file) for file in paths}
    refuse_local_lake_tables(file for file in paths if kinds[file] == "parquet")
    format = one_format(kinds, label, root)
    # A file's name need not be UTF-8, but what is stored and printed must be.
    label, name, identity = (
        os.fsencode(text).decode(errors="backslashreplace")
        for text in (label, name, path.resolve())
    )
    return Files(paths, root, format, label, name or None, identity, stamps)


def one_format[P: PurePath](kinds: Mapping[P, str], label: str, root: object) -> str:
    """The format that all these files have."""
    formats = {kind: file for file, kind in kinds.items()}
    if len(formats) > 1:
        one, other, *_ = formats.values()
        raise InputError(
            f"{label} holds files of several formats, such as {one.name} and {other.name}. "
            f"Choose with a glob in quotes, such as '{root}/*{one.suffix}'."
        )
    if not formats:
        raise InputError(f"{label} holds no data files. Check the path.")
    return next(iter(formats))


def sheet_named(given: str) -> tuple[str, str | None]:
    """The workbook and the sheet of `book.xlsx#sheet`. Any other path has no sheet."""
    found = re.fullmatch(r"(.+\.xls[xm])#(.+)", given, re.IGNORECASE)
    return (found[1], found[2]) if found else (given, None)


def _copied(stream: BinaryIO, label: str, workspace: Workspace) -> Files:
    """A pipe can be read only once, and some formats need two passes."""
    path = workspace.scratch.path("input")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return Files(
        [path], path.parent, file_format(path), label, None, "standard input", Stamps([path])
    )


def _in_folder(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = filter(is_data, folders)
        found += [Path(parent, name) for name in names if is_data(name)]
    return sorted(found)


def is_data(name: str) -> bool:
    """Writers leave markers, checksums, locks and notes beside their data."""
    if name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name):
        return False
    return not re.fullmatch(r"(?i)(readme|licen[sc]e)(\.txt)?|.*(\.md|\.crc|_\$folder\$)", name)


def _matching(pattern: Path, label: str) -> tuple[list[Path], Path]:
    # Folders that exist are taken as they are, brackets and all.
    root = next(folder for folder in pattern.parents or [pattern] if folder.is_dir())
    rest = str(pattern.relative_to(root))
    matches = [root / match for match in glob.glob(rest, root_dir=root, recursive=True)]  # noqa: PTH207
    if not matches or not label:
        nearest = did_you_mean(Path(rest).parts[0], os.listdir(root)) if label else ""  # noqa: PTH208
        hint = "" if pattern.suffix else " For a table, pass --db too."
        raise InputError(f"There is no file {label!r}.{nearest}{hint}")
    kept = (match for match in matches if all(map(is_data, match.relative_to(root).parts)))
    found = (_in_folder(match) if match.is_dir() else [match] for match in kept)
    # A partition that is spelled out before the wildcard is still a column.
    while "=" in root.name:
        root = root.parent
    return sorted(set(itertools.chain.from_iterable(found))), root


def _uncompressed(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def stem(path: PurePath) -> str:
    return _uncompressed(path).stem


def _first_bytes(path: Path) -> bytes:
    """The start of a file, read through a descriptor that this process has already, if any.

    Closing a new one would drop the POSIX locks by which DuckDB and SQLite guard an open file.
    """
    status = path.stat()
    for descriptor in map(int, os.listdir("/dev/fd") if Path("/dev/fd").exists() else ()):  # noqa: PTH208
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), status):
                return os.pread(descriptor, 16, 0)
    with path.open("rb") as file:
        return file.read(16)


def file_format(path: Path) -> str:
    start = _first_bytes(path)
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):  # also old and locked workbooks
        return "xlsx"
    if start.startswith(b"SQLite format 3"):
        return "sqlite"
    if start[8:12] == b"DUCK" and b"\0" in start:
        return "duckdb"
    return format_by_name(path) or "text"


def format_by_name(path: PurePath) -> str | None:
    return _FORMATS.get(_uncompressed(path).suffix.lower())
