"""Tells whether a file is one that a run reads, so that nothing is written over it."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
lazy import pyarrow.parquet as pq

from sqlmine.store import Result

# What may name a file in a SELECT: text in quotes, or a bare sales.csv.
_NAME_IN_SQL = re.compile(
    r"""(?i)(\b(?:from|join|read_\w+\s*\(\s*\[?)\s*)?
    (?:'((?:[^']|'')*)' | "([^"]*)" | (\w+(?:\.\w+)+))""",
    re.VERBOSE,
)
# How a CSV export, FIMI text and a report begin.
_OUR_TEXT = re.compile(
    rb'\xef\xbb\xbf".*"(run|itemset)_id"|.* \([\d.,e+ -]+\)\n|<!doctype html>|\Z'
)


def recorded_inputs(result: Result) -> Iterator[Path]:
    """The files, folders and globs that a result's record names.

    It does not always tell where a relative path started, so each likely folder is tried.
    """
    source, options = result.run.source or "", result.run.options
    place, is_query, query = source.partition(": (")
    source_folder = Path(place) if os.path.isdir(place) else Path(place).parent  # noqa: PTH112
    params = options.get("params", {}).values()
    for folder in {Path.cwd(), source_folder, Path(result.location or "").parent}:
        yield from named_inputs(query if is_query else source, bool(is_query), params, folder)
        if penalties := options.get("penalties"):
            yield from named_inputs(os.path.expandvars(penalties), False, (), folder)


def named_inputs(
    source: str, is_query: bool, params: Iterable[object], folder: Path
) -> Iterator[Path]:
    """The files, folders and globs that a source may name."""
    if not is_query:
        yield from (_at(folder, name) for name in (source, source.rpartition("#")[0]) if name)
        return
    names = [(read, "".join(name)) for read, *name in _NAME_IN_SQL.findall(source)]
    for is_read, name in [*names, *(("", os.path.expandvars(str(each))) for each in params)]:
        path = _at(folder, name.replace("''", "'"))
        # Elsewhere in a query, '/' or '*' is hardly a path.
        if is_read or re.search(r"\.\w+$", name):
            yield path


def is_input(file: Path, inputs: Iterable[Path], read_at: float) -> bool:
    """Whether a file is one of `inputs`. An export put into a folder after `read_at` is none."""
    named = set(inputs)
    if any(_same(given, file) for given in named):
        return True
    is_member = any(_same(member, file) for given in named for member in _members(given))
    return is_member and (file.stat().st_mtime < read_at or not is_our_output(file))


def is_our_output(path: Path) -> bool:
    """Whether a file looks like an export or a report."""
    with suppress(pa.ArrowException, OSError):
        return not {"run_id", "itemset_id"}.isdisjoint(pq.read_schema(path).names)
    with path.open("rb") as file:
        return bool(_OUR_TEXT.match(file.readline(2**20)))


def _at(folder: Path, name: str) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111


def _members(given: Path) -> Iterator[str]:
    """What a folder holds, or a glob matches."""
    with suppress(OSError, ValueError):
        # Folders that exist are taken as they are, brackets and all.
        root = next((each for each in (given, *given.parents) if each.is_dir()), Path())
        for match in glob.iglob(str(given.relative_to(root)), root_dir=root, recursive=True):  # noqa: PTH207
            yield str(root / match)
            for folder, _, names in os.walk(root / match, followlinks=True):
                yield from (f"{folder}/{name}" for name in names)


def _same(path: Path | str, target: Path) -> bool:
    with suppress(OSError, ValueError):
        return target.samefile(path)
    return False
