"""The current snapshot of an Iceberg table, through pyiceberg."""

from contextlib import suppress
from functools import partial
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import manifest
from pyiceberg.catalog import load_catalog
from pyiceberg.conversions import from_bytes
from pyiceberg.exceptions import NoSuchTableError
from pyiceberg.table import FileScanTask, StaticTable, Table
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import NestedField, PrimitiveType
from pyiceberg.utils.config import Config

from sqlmine.errors import InputError
from sqlmine.runtime.arrays import to_numpy
from sqlmine.sources import object_store
from sqlmine.sources.formats.row_groups import DataFile, Range
from sqlmine.sources.lakes.table import Entry, LakeTable, explaining, field_ids


def load_iceberg(location: str) -> LakeTable:
    """`location` names a table in a catalog, a metadata file, or a folder with a version hint."""
    if location.startswith("iceberg://"):
        table = _from_catalog(location)
        name = table.name()[-1]
    else:
        table = _from_files(location)
        name = table.location().rstrip("/").rpartition("/")[2]
    metadata = table.metadata
    version = f"{metadata.table_uuid} {metadata.current_snapshot_id} {metadata.current_schema_id}"
    with explaining(location):
        schema = table.schema().as_arrow()
    return LakeTable("Iceberg", name, location, version, schema, _Snapshot(table).entries)


def _from_catalog(url: str) -> Table:
    catalog, _, name = url.removeprefix("iceberg://").partition("/")
    if "." not in name or set(url) & set("@?"):
        raise InputError("Write an Iceberg table as iceberg://CATALOG/NAMESPACE.TABLE.")
    with explaining(url):
        if not (settings := Config().get_catalog_config(catalog)):
            raise InputError(
                f"pyiceberg knows no catalog {catalog!r}. Describe it in .pyiceberg.yaml, or set "
                f"PYICEBERG_CATALOG__{catalog.upper()}__URI."
            )
        properties: dict[str, Any] = _defaults() | settings
        try:
            return load_catalog(catalog, **properties).load_table(name)
        except NoSuchTableError:
            raise InputError(f"The catalog {catalog!r} has no table {name!r}. Check it.") from None


def _from_files(location: str) -> Table:
    with explaining(location):
        table = StaticTable.from_metadata(location, _defaults())
        folder, _, file = table.metadata_location.rpartition("/")
        version = file.removeprefix("v").partition(".")[0]
        # A writer sets the hint after its commit, so the hint may lag.
        while version.isdecimal() and location != f"{folder}/{file}":
            version = str(int(version) + 1)
            if not table.io.new_input(later := f"{folder}/v{version}.metadata.json").exists():
                break
            table = StaticTable.from_metadata(later, _defaults())
    return table


def _defaults() -> dict[str, str]:
    """The environment's settings for object stores, of which pyiceberg reads only the keys."""
    settings = {
        "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO",
        "s3.endpoint": object_store.s3_endpoint(),
        "s3.region": object_store.s3_region(),
        "s3.connect-timeout": str(object_store.STALL_SECONDS),
        "s3.request-timeout": str(object_store.STALL_SECONDS),
        "gcs.service.host": object_store.gcs_endpoint(),
    }
    for name, value in object_store.azure_settings().items():
        settings[f"adls.{name.replace('_', '-')}"] = value
    return {key: value for key, value in settings.items() if value}


class _Snapshot:
    def __init__(self, table: Table) -> None:
        self._table, self._fields = table, table.schema().fields

    def entries(self, ranged: list[str]) -> list[Entry]:
        fields = [f for f in self._fields if f.name in ranged and f.field_type.is_primitive]
        return [self._entry(task, fields) for task in self._table.scan().plan_files()]

    def _entry(self, task: FileScanTask, ranged: list[NestedField]) -> Entry:
        data, deletes = task.file, list(task.delete_files)
        for each in (data, *deletes):
            if each.file_format not in (manifest.FileFormat.PARQUET, manifest.FileFormat.PUFFIN):
                raise InputError(
                    f"{each.file_path} is {each.file_format.name}, and only Parquet is read. "
                    "Rewrite the table's files as Parquet."
                )
        partition = {
            field.source_id: data.partition[at]
            for at, field in enumerate(self._table.specs()[data.spec_id].fields)
            if isinstance(field.transform, IdentityTransform)
        }
        constants = {f.name: partition.get(f.field_id, f.initial_default) for f in self._fields}
        ranges = {}
        for field in ranged:
            if field.field_id in partition:
                ranges[field.name] = Range(constants[field.name], constants[field.name], True)
            else:
                ends = (_bound(field, bounds) for bounds in (data.lower_bounds, data.upper_bounds))
                nulls = (data.null_value_counts or {}).get(field.field_id)
                ranges[field.name] = Range(next(ends), next(ends), nulls == 0)
        file = DataFile(
            data.file_path,
            partial(self._open, data.file_path),
            "://" in data.file_path.removeprefix("file://"),
            {name: value for name, value in constants.items() if value is not None},
            self._names,
            partial(self._deleted, data.file_path, deletes) if deletes else None,
        )
        return Entry(file, None if deletes else data.record_count, ranges)

    def _open(self, path: str) -> Any:
        """Through the table's own client, since a catalog may hand out the credentials."""
        file = self._table.io.new_input(path).open()
        return file if isinstance(file, pa.NativeFile) else pa.PythonFile(file, mode="r")

    def _names(self, held: pa.Schema) -> dict[str, str]:
        if not (stored := field_ids(held)):  # the file was added as some other writer left it
            if not (mapping := self._table.name_mapping()):
                raise InputError(
                    "A file of the table has no field ids, and the table no name mapping. "
                    "Set its property schema.name-mapping.default."
                )
            stored = {f.field_id or 0: n for f in mapping for n in f.names if n in held.names}
        return {f.name: stored[f.field_id] for f in self._fields if f.field_id in stored}

    def _deleted(self, path: str, deletes: list[manifest.DataFile]) -> np.ndarray:
        """The positions that delete files and deletion vectors name in one data file."""
        found = [np.zeros(0, np.int64)]
        for delete in deletes:
            with explaining(delete.file_path), self._open(delete.file_path) as file:
                if delete.file_format == manifest.FileFormat.PUFFIN:
                    vectors = deletion_vectors_from_puffin_file(PuffinFile(file.read()))
                    columns = [v.to_vector() for v in vectors if v.referenced_data_file == path]
                else:
                    own = [("file_path", "=", path)]
                    columns = [pq.read_table(file, columns=["pos"], filters=own)["pos"]]
            found += [to_numpy(each.cast(pa.int64()), np.int64) for each in columns if len(each)]
        return np.unique(np.concatenate(found))


def _bound(field: NestedField, bounds: dict[int, bytes] | None) -> Any:
    """None if there is none, or if it was written before the column's type was widened."""
    with suppress(Exception):
        return from_bytes(cast(PrimitiveType, field.field_type), (bounds or {})[field.field_id])
    return None
