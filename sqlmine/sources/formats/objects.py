"""From the URL of an object, a folder or a glob in an object store to a list of files.

Parquet is read where it lies. Other formats are read whole and more than once, so they are copied
to the scratch folder.
"""

import glob
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.options.values import MIB
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.lakes import refuse_lake_tables
from sqlmine.sources.formats.paths import (
    Files,
    Stamps,
    changed,
    file_format,
    format_by_name,
    is_data,
    one_format,
    partitions_in,
    sheet_named,
    stem,
)
from sqlmine.sources.object_store import REQUESTS_AHEAD, Remote, fetched, reaching

_BLOCK = 4 * MIB
_COPIES_AHEAD = 4


class Objects:
    """The objects behind some paths. Each must stay as it was when it was first opened."""

    def __init__(self, remotes: dict[Path, Remote]) -> None:
        self.remotes = remotes
        self._stamps: dict[Path, object] = {}
        self._opened: set[Path] = set()  # since the last check

    def open(self, path: Path) -> pa.NativeFile:
        file = self.remotes[path].open()
        about = {name.lower(): value for name, value in file.metadata().items()}
        stamp = file.size(), about.get("etag"), about.get("generation")
        if self._stamps.setdefault(path, stamp) != stamp:
            raise changed(self.remotes[path])
        self._opened.add(path)
        return file

    def verify(self) -> None:
        for _ in fetched(self.open, list(self._opened), REQUESTS_AHEAD):
            pass
        self._opened.clear()

    def copy(self, path: Path) -> None:
        source = self.open(path)
        with path.open("wb") as copy:
            while True:
                with reaching(self.remotes[path]):
                    block = source.read_buffer(_BLOCK)
                if not copy.write(block):
                    break


@dataclass(frozen=True, kw_only=True)
class RemoteFiles(Files):
    """Files whose paths lie in the scratch folder. Parquet is never copied there."""

    objects: Objects
    above: str  # the URL below which folders are partitions

    def verify(self) -> None:
        self.objects.verify()

    def open(self, path: Path) -> pa.NativeFile:
        return self.objects.open(path)

    def place(self, path: Path) -> str:
        return str(self.objects.remotes[path])

    def partitions(self, path: Path) -> dict[str, str | None]:
        return partitions_in(self.place(path).removeprefix(self.above).split("/")[:-1])


def find_objects(url: str, workspace: Workspace) -> Files:
    url, sheet = sheet_named(url)
    given = Remote.at(url)
    folder, listed, above = _matching(given)
    _refuse_lake_tables(folder, listed)
    names = [name for name in listed if listed[name]]
    # A key may be any text, so it gives a local file no more than its suffixes.
    suffixes = (re.findall(r"(?:\.\w{1,9}){0,2}\Z", name)[0] for name in names)
    paths = [workspace.scratch.path(f"object{suffix}") for suffix in suffixes]
    objects = Objects({path: folder / name for path, name in zip(paths, names, strict=True)})

    kinds = {path: format_by_name(path) for path in paths}
    # Athena and Trino write Parquet with no suffix.
    if unnamed := [path for path in paths if not kinds[path]]:
        with reaching(given):
            if objects.open(unnamed[0]).read(4) == b"PAR1":
                kinds |= dict.fromkeys(unnamed, "parquet")
    shown = dict(zip(paths, map(PurePosixPath, names), strict=True))
    format = one_format({shown[path]: kinds[path] or "text" for path in paths}, url, folder)
    if format != "parquet":
        workspace.phase("downloading")
        for _ in fetched(objects.copy, paths, _COPIES_AHEAD):
            pass
        format = one_format({shown[path]: file_format(path) for path in paths}, url, folder)
    last = PurePosixPath(given.path)
    name = PurePosixPath(folder.path).name if glob.has_magic(stem(last)) else stem(last)
    return RemoteFiles(
        paths,
        workspace.scratch.folder,
        format,
        url,
        sheet or name,
        f"{given}#{sheet}" if sheet else str(given),
        Stamps(),
        sheet,
        remote=True,
        objects=objects,
        above=above,
    )


def _matching(given: Remote) -> tuple[Remote, dict[str, bool], str]:
    """A folder, whether each name below it is wanted, and the URL where partitions begin."""
    parts = given.path.split("/")
    if given.is_file():
        folder = replace(given, path="/".join(parts[:-1]))
        return folder, {parts[-1]: True}, str(folder)
    # A folder that exists is taken as it is, brackets and all.
    wild = (at for at, part in enumerate(parts) if glob.has_magic(part))
    cut = len(parts) if given.is_dir() else next(wild, len(parts))
    folder = replace(given, path="/".join(parts[:cut]))
    pattern = glob.translate("/".join(parts[cut:]) or "*", recursive=True, include_hidden=True)
    matches = re.compile(f"(?:{pattern.removesuffix('\\z')})(?:/|\\z)").match
    names = {
        name: bool(matches(name)) and all(map(is_data, name.split("/")))
        for name in folder.listing()
    }
    if not any(map(matches, names)):
        raise InputError(f"There is no object at {given}. Check the URL and the credentials.")
    # A partition that is spelled out before the wildcard is still a column.
    while folder != given and "=" in parts[cut - 1]:
        cut -= 1
    return folder, names, str(replace(given, path="/".join(parts[:cut])))


def _refuse_lake_tables(folder: Remote, names: dict[str, bool]) -> None:
    """The listing tells of tables below the folder. Those around it must be asked for."""
    marker = r"(.*/)?(_delta_log(?=/)|\.hoodie(?=/)|metadata/(?=[^/]*\.metadata\.json))"
    listed = {f"{folder}/{found[0]}" for name in names if (found := re.match(marker, name))}

    def exists(pattern: str) -> bool:
        if pattern.startswith(f"{folder}/") and len(names) > 1:
            return pattern.removesuffix("*.metadata.json*") in listed
        return folder.sees(pattern)

    wanted = (name for name in names if names[name])
    parquet = (name for name in wanted if format_by_name(PurePosixPath(name)) in ("parquet", None))
    refuse_lake_tables((str(folder / name) for name in parquet), exists)
