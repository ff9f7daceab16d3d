"""Tells whether a file is one that a run reads, so that nothing is written over it."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
lazy import pyarrow.parquet as pq

from sqlmine.sources.formats.paths import from_folder
from sqlmine.sources.object_store import is_remote
from sqlmine.store import Result

# What may name a file in a SELECT: a constant that is read from, or any name with a suffix.
# Each quote is tried as an opening one, since a comment may hold an apostrophe.
_PATH_IN_SQL = re.compile(
    r"""(?:\b(?:from|join)|\bread_\w+\s*\(\s*\[?)\s*'(?P<read>(?:[^']|'')*)'
    | '(?=((?:[^']|'')*)') | "(?=([^"]*)") | (?<=[\s,])(\w+(?:\.\w+)+)""",
    re.VERBOSE | re.IGNORECASE,
)
_HIDDEN = re.compile(r"(^|/)_[^/=]*(/|$)")
# How a CSV export, FIMI text and a report begin.
_OUR_TEXT = re.compile(
    rb'\xef\xbb\xbf".*"(run|itemset)_id"|.* \([\d.,e+ -]+\)\n|<!doctype html>|\Z'
)


def recorded_inputs(result: Result) -> Iterator[Path]:
    """The files, folders and globs that a result's record names.

    It does not always tell where a relative path started, so each likely folder is tried.
    """
    source, options = result.run.source or "", result.run.options
    place, _, query = source.partition(": (")
    # The record has one space for several, and an escape for a byte that is not UTF-8.
    yield from named_inputs(re.sub(r"\\x[89a-f].", "?", source), False, (), Path())
    query += re.sub(r"(?<=\w) (?=\w)", " *", query)
    source_folder = Path(place) if os.path.isdir(place) else Path(place).parent  # noqa: PTH112
    params = options.get("params", {}).values()
    for folder in {Path.cwd(), source_folder, Path(result.location or "").parent}:
        yield from named_inputs(query, True, params, folder)
        if penalties := options.get("penalties"):
            yield from named_inputs(os.path.expandvars(penalties), False, (), folder)


def named_inputs(
    source: str, is_query: bool, params: Iterable[object], folder: Path
) -> Iterator[Path]:
    """The files, folders and globs that a source may name."""
    if not is_query:
        yield from (_at(folder, name) for name in (source, source.rpartition("#")[0]) if name)
        return
    names = [
        (found.lastgroup, found[found.lastindex or 0]) for found in _PATH_IN_SQL.finditer(source)
    ]
    for kind, name in [*names, *(("param", os.path.expandvars(str(each))) for each in params)]:
        if re.search(r"[\w*]" if kind == "read" else r"\.\w+$", name):
            yield _at(folder, name.replace("''", "'"))


def is_input(file: Path, inputs: Iterable[Path], read_at: float) -> bool:
    """Whether a file is one of `inputs`. An export put into a folder after `read_at` is none."""
    named = set(inputs)
    if any(_same(given, file) for given in named):
        return True
    members = [
        member for given in named for root, member in _members(given) if _same(root / member, file)
    ]
    # The readers pass over names such as _exports.
    was_read = file.stat().st_mtime < read_at and not all(map(_HIDDEN.search, members))
    return bool(members) and (was_read or not is_our_output(file))


def is_remote_input(url: str, inputs: Iterable[Path]) -> bool:
    """Whether an object is one of `inputs`, or would be read with a folder or a glob among them."""
    target = _at(Path(), url)
    return any(
        (place == given or place.full_match(given))
        and not (place != target and _HIDDEN.search(str(target.relative_to(place))))
        for given in inputs
        for place in (target, *target.parents[:-2])
    )


def is_our_output(path: Path) -> bool:
    """Whether a file looks like an export or a report."""
    with suppress(pa.ArrowException, OSError):
        return not {"run_id", "itemset_id"}.isdisjoint(pq.read_schema(path).names)
    with path.open("rb") as file:
        return bool(_OUR_TEXT.match(file.readline(2**20)))


def _at(folder: Path, name: str) -> Path:
    """A URL stands as a path that starts with its scheme."""
    if is_remote(name):
        return Path(re.sub("^(s3|abfs)[as]:", r"\1:", name))
    return from_folder(name, folder)


def _members(given: Path) -> Iterator[tuple[Path, str]]:
    """What a folder holds or a glob matches: the folder that is spelt out, and the rest."""
    with suppress(OSError, ValueError):
        # Folders that exist are taken as they are, brackets and all.
        root = next((each for each in (given, *given.parents) if each.is_dir()), Path())
        rest = given.relative_to(root)
        for pattern in (rest, rest / "**"):
            matches = glob.iglob(str(pattern), root_dir=root, recursive=True)  # noqa: PTH207
            yield from ((root, match) for match in matches)


def _same(path: Path, target: Path) -> bool:
    with suppress(OSError, ValueError):
        return target.samefile(path)
    return False
