"""Refuses the files of Delta, Iceberg and Hudi tables, which still hold rows that were deleted."""

import glob
import os
from collections.abc import Callable, Iterable

from sqlmine.errors import InputError

# What lies in the root folder of such a table.
_MARKERS = {"a Delta": "_delta_log", "an Iceberg": "metadata/*.metadata.json*", "a Hudi": ".hoodie"}
_CURES = {
    "a Delta": "Pass that folder itself as the source, without --spark, and choose with --where.",
    "an Iceberg": "Pass iceberg://CATALOG/NAMESPACE.TABLE or its current metadata file as the "
    "source, without --spark.",
    "a Hudi": "Export its current rows to Parquet first.",
}


def refuse_lake_tables(
    files: Iterable[str], exists: Callable[[str], bool], escape: Callable[[str], str] = str
) -> None:
    """`files` are absolute paths or URLs, and `exists` tells whether a glob matches anything."""
    seen = set()
    for file in files:
        folder = file.rpartition("/")[0]
        while folder not in seen and folder and not folder.endswith((":", "/")):
            seen.add(folder)
            for kind, marker in _MARKERS.items():
                if exists(f"{escape(folder)}/{marker}"):
                    raise InputError(
                        f"{folder} is {kind} table, whose files include deleted rows. "
                        + _CURES[kind]
                    )
            folder = folder.rpartition("/")[0]


def refuse_local_lake_tables(files: Iterable[str | os.PathLike[str]]) -> None:
    def exists(pattern: str) -> bool:
        return bool(glob.glob(pattern))  # noqa: PTH207

    refuse_lake_tables(map(os.path.realpath, files), exists, glob.escape)
