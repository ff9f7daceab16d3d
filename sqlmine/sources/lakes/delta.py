"""The current version of a Delta table, through deltalake."""

import threading
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

from sqlmine.errors import InputError, LimitError
from sqlmine.runtime.arrays import to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import object_store
from sqlmine.sources.formats.row_groups import DataFile, Range
from sqlmine.sources.lakes.table import Entry, LakeTable, explaining, field_ids
from sqlmine.sources.object_store import Remote, is_remote

_DELETED = "deletion_vector.cardinality"
_FEATURES = {
    *("columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview"),
    *("v2Checkpoint", "vacuumProtocolCheck", "variantType", "variantType-preview"),
}


def load_delta(location: str, workspace: Workspace) -> LakeTable:
    with explaining(location):
        table = DeltaTable(location, storage_options=_storage_options(location))
        if unknown := sorted(set(table.protocol().reader_features or ()) - _FEATURES):
            raise InputError(
                f"{location} uses the table feature {unknown[0]}, which cannot be read here. "
                "Export its current rows to Parquet first."
            )
        snapshot = _Snapshot(table, location, workspace)
        version = f"{table.metadata().id} {table.version()}"
    name = location.rpartition("/")[2]
    return LakeTable("Delta", name, location, version, snapshot.schema, snapshot.entries)


def _storage_options(location: str) -> dict[str, str]:
    """deltalake reads the credentials from the environment itself."""
    if not is_remote(location):
        return {}
    options = {"max_retries": str(object_store.ATTEMPTS - 1)}
    if location.startswith("s3") and (endpoint := object_store.s3_endpoint()):
        region = object_store.s3_region() or ""
        options |= {"aws_endpoint_url": endpoint, "aws_region": region, "allow_http": "true"}
    return options


class _Snapshot:
    def __init__(self, table: DeltaTable, location: str, workspace: Workspace) -> None:
        self._table, self._location, self._workspace = table, location, workspace
        self._root = Remote.at(location) if is_remote(location) else None
        self.schema = pa.schema(table.schema().to_arrow())
        self._partitions = table.metadata().partition_columns
        self._mapping = table.metadata().configuration.get("delta.columnMapping.mode", "none")
        self._fields = {field.name: field.metadata for field in table.schema().fields}
        self._deletions = cache(self._read_deletions)
        self._masked_rows, self._lock = 0, threading.Lock()

    def entries(self, ranged: list[str]) -> list[Entry]:
        actions = pa.table(self._table.get_add_actions()).flatten()

        def column(name: str, needed: bool = False) -> list[Any]:
            is_there = name in actions.schema.names or (needed and len(actions))
            return actions[name].to_pylist() if is_there else [None] * len(actions)

        values = {name: column(f"partition.{name}", True) for name in self._partitions}
        # Statistics are JSON, in which decimals are rounded and text is cut short.
        exact = (pa.types.is_integer, pa.types.is_temporal)
        stats = {
            name: [column(f"{of}.{self._physical(name)}") for of in ("min", "max", "null_count")]
            for name in ranged
            if name not in values and any(test(self.schema.field(name).type) for test in exact)
        }
        entries = []
        has_vectors = "deletionVectors" in (self._table.protocol().reader_features or ())
        listed = column("path", True), column("num_records"), column(_DELETED, has_vectors)
        for at, (path, rows, deleted) in enumerate(zip(*listed, strict=True)):
            place = self._place(path)
            constants = {name: each[at] for name, each in values.items()}
            ranges = {name: Range(value, value, True) for name, value in constants.items()}
            for name, (low, high, nulls) in stats.items():
                ranges[name] = Range(low[at], _rounded_up(high[at]), nulls[at] == 0)
            file = DataFile(
                str(place),
                place.open if isinstance(place, Remote) else partial(pa.OSFile, bytes(place)),
                isinstance(place, Remote),
                constants,
                self._names,
                partial(self._deleted, str(place)) if deleted else None,
            )
            self._masked_rows += (rows or 0) if deleted else 0
            entries.append(Entry(file, None if deleted else rows, ranges))
        return entries

    def _place(self, uri: str) -> Remote | Path:
        """A file of this table, or with a whole URL one of the table that it was cloned from."""
        path = unquote(uri)
        if self._root and path.startswith(f"{self._root}/"):
            return self._root / path.removeprefix(f"{self._root}/")
        if is_remote(path):
            return Remote.at(path)
        return (self._root or Path(self._location)) / path.removeprefix("file:")

    def _physical(self, name: str) -> str:
        is_mapped = self._mapping != "none"
        return str(self._fields[name]["delta.columnMapping.physicalName"]) if is_mapped else name

    def _names(self, held: pa.Schema) -> dict[str, str]:
        names = [name for name in self.schema.names if name not in self._partitions]
        if self._mapping == "id":
            stored = field_ids(held)
            keys: dict[str, Any] = {n: self._fields[n]["delta.columnMapping.id"] for n in names}
            return {name: stored[key] for name, key in keys.items() if key in stored}
        folded = {name.lower(): name for name in held.names}  # Delta's names ignore case
        keys = {name: self._physical(name).lower() for name in names}
        return {name: folded[key] for name, key in keys.items() if key in folded}

    def _deleted(self, place: str) -> np.ndarray:
        with self._lock, explaining(self._location):
            mask = self._deletions()[place]
        return to_numpy(pc.indices_nonzero(pc.invert(mask)).cast(pa.int64()), np.int64)

    def _read_deletions(self) -> dict[str, pa.Array]:
        """Which rows stay, in each file that has a deletion vector."""
        if self._masked_rows > self._workspace.budget():
            raise LimitError(
                f"deltalake needs a byte for each of the {self._masked_rows:,} rows in files with "
                "deletion vectors. Raise --memory-limit, or rewrite those files with OPTIMIZE."
            )
        return {
            str(self._place(uri.as_py())): mask.values
            for batch in pa.RecordBatchReader.from_stream(self._table.deletion_vectors())
            for uri, mask in zip(batch["filepath"], batch["selection_vector"], strict=True)
        }


def _rounded_up(high: Any) -> Any:
    """Statistics cut timestamps to milliseconds."""
    if isinstance(high, datetime):
        return high + timedelta(milliseconds=1) if high.year < datetime.max.year else None
    return high
