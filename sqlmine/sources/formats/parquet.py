"""Parquet files as one table, in which folders named `column=value` are columns too."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import constant, plain_type
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.formats.row_groups import DataFile, Range, Scan, read_files
from sqlmine.sources.object_store import REQUESTS_AHEAD, fetched
from sqlmine.sources.roles import matching_columns
from sqlmine.sources.source import Reading
from sqlmine.sources.table import UNKNOWN_TYPES, BatchStream, Table
lazy from sqlmine.sources.transforms.pruning import Pruner

# A page's header starts with three integers, in Thrift's compact form. A fourth is its checksum.
_CHECKSUM_IN_FIRST_PAGE = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){4}")


def open_parquet(given: Files, scan: Scan) -> Table:
    partitions = list(map(given.partitions, given.paths))
    in_paths = _partition_types(partitions)
    files = [
        DataFile(
            given.place(path),
            partial(given.open, path),
            given.remote,
            {n: int(v) if v and in_paths[n] == pa.int64() else v for n, v in values.items()},
            row_groups=given.row_groups,
        )
        for path, values in zip(given.paths, partitions, strict=True)
    ]
    footers = _footers(files, pa.schema(in_paths), scan)
    schemas = {file: schema.remove_metadata() for file, (schema, _) in footers.items()}
    stored = dict.fromkeys(name for schema in schemas.values() for name in schema.names)

    def column_type(name: str) -> pa.DataType:
        types = {}
        for file, schema in schemas.items():
            if name in schema.names:
                types[schema.field(name).type] = file.label
            elif name not in file.constants:
                raise InputError(
                    f"{file.label} has no column {name!r}, though other files do. Leave it out "
                    "with a narrower glob."
                )
        return _common_type(name, types) if types else in_paths[name]

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        schema = pa.schema({name: column_type(name) for name in names})
        read = [_typed(file, held, schema) for file, held in schemas.items()]
        total = sum(rows for _, rows in footers.values())
        return BatchStream(schema, read_files(read, schema, repeating, scan), total)

    indexes = ([*footers.values()][-1][0].pandas_metadata or {}).get("index_columns", [])
    saved_indexes = [name for name in stored if name in indexes]
    names = [name for name in stored | in_paths if name not in saved_indexes]
    kind = described("Parquet", len(footers), len(files))
    return Table(given.label, kind, names, select, indexes=saved_indexes)


def described(kind: str, read: int, files: int) -> str:
    return kind if read == files else f"{kind} ({read:,} of {files:,} files)"


def verify_checksums(path: Path, folded_names: set[str], workspace: Workspace) -> None:
    """Reads these columns if they have checksums, for a reader that would not verify them."""
    with path.open("rb") as raw:
        if not _CHECKSUM_IN_FIRST_PAGE.match(raw.read(32)):
            return
    file = DataFile(str(path), partial(pa.OSFile, bytes(path)))
    schema = pa.schema(each for each in _footer(file)[0] if each.name.casefold() in folded_names)
    for _ in read_files([file], schema, [], Scan(workspace, Reading())):
        pass


def _partition_types(partitions: list[dict[str, str | None]]) -> dict[str, pa.DataType]:
    def kind(name: str) -> pa.DataType:
        values = (partition.get(name) for partition in partitions)
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value or "0") for value in values)
        return pa.int64() if whole else pa.string()

    return {name: kind(name) for name in dict.fromkeys(n for each in partitions for n in each)}


def _typed(file: DataFile, held: pa.Schema, schema: pa.Schema) -> DataFile:
    """The file with its folders' values in the types that other files give those columns."""

    def value(name: str, given: object) -> object:
        if given is None:
            return None
        return constant(str(given), schema.field(name).type, 1)[0].as_py()

    wanted = (name for name in schema.names if name not in held.names)
    return replace(file, constants={name: value(name, file.constants[name]) for name in wanted})


def _footers(
    files: list[DataFile], in_paths: pa.Schema, scan: Scan
) -> Mapping[DataFile, tuple[pa.Schema, int]]:
    """The schema and the rows of each file that --where does not rule out by its folders."""

    def of(chosen: list[DataFile]) -> dict[DataFile, tuple[pa.Schema, int]]:
        found = fetched(_footer, chosen, REQUESTS_AHEAD * files[0].remote)
        return dict(zip(chosen, found, strict=True))

    if not (scan.where and in_paths.names):
        return of(files)
    pruner = Pruner(scan.where, in_paths)
    ranges = [{name: Range(v, v, True) for name, v in file.constants.items()} for file in files]
    footers = of(pruner.kept(files, ranges) or files[:1])
    # A column that the files store outranks a folder of its name.
    stored = list({name for schema, _ in footers.values() for name in schema.names})
    return of(files) if any(matching_columns(n, stored) for n in pruner.columns) else footers


def _footer(file: DataFile) -> tuple[pa.Schema, int]:
    _, parquet = file.footer()
    return parquet.schema_arrow, parquet.metadata.num_rows


def _common_type(name: str, types: dict[pa.DataType, str]) -> pa.DataType:
    known = [kind for kind in types if kind not in UNKNOWN_TYPES] or [*types]
    try:
        schemas = [pa.schema({name: plain_type(kind)}) for kind in known]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        found = " and ".join(f"{kind} in {types[kind]}" for kind in known[:3])
        raise InputError(f"Column {name!r} is {found}. Give it one type in all files.") from None
