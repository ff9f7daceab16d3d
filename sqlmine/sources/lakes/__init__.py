"""Delta and Iceberg tables. Their libraries say which files and rows make up the current snapshot,
and the files are read like any other Parquet."""

import os
from importlib.util import find_spec
from pathlib import Path

from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.formats.paths import from_folder
from sqlmine.sources.object_store import Remote, is_remote
lazy from sqlmine.sources.lakes.delta import load_delta
lazy from sqlmine.sources.lakes.iceberg import load_iceberg
lazy from sqlmine.sources.lakes.table import LakeTable


def find_lake_table(given: str | os.PathLike[str], workspace: Workspace) -> LakeTable | None:
    """The table that a source names, if it names one."""
    label = os.fspath(given)
    if label.startswith("iceberg://"):
        _require("pyiceberg", "iceberg")
        return load_iceberg(label)
    if "\0" in label:
        return None
    if is_remote(label):
        remote = Remote.at(label)
        location, exists = str(remote), remote.sees
    else:
        location, exists = os.path.realpath(from_folder(label, workspace.folder)), _exists
    if label and exists(f"{location}/_delta_log"):
        _require("deltalake", "delta")
        return load_delta(location, workspace)
    is_metadata = label.endswith(".metadata.json")
    if label and exists(location if is_metadata else f"{location}/metadata/version-hint.text"):
        _require("pyiceberg", "iceberg")
        return load_iceberg(location)
    return None


def _exists(url: str) -> bool:
    return Path(url).exists()


def _require(library: str, extra: str) -> None:
    if not find_spec(library):
        raise InputError(f"{extra.title()} tables need an extra: pip install 'sqlmine[{extra}]'.")
