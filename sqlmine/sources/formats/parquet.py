"""Parquet files, read a few megabytes at a time whatever their row groups hold."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sqlmine.errors import InputError
from sqlmine.options.values import MIB
from sqlmine.sources.batches import BATCH_BYTES, constant, plain_type, size_of
from sqlmine.sources.formats.paths import Files
from sqlmine.sources.items import is_text
from sqlmine.sources.table import UNKNOWN_TYPES, BatchStream, Table

_FIRST_ROWS = 64  # of a file, which show how large its rows are
# A page's header starts with three integers, in Thrift's compact form. A fourth is its checksum.
_CHECKSUM_IN_FIRST_PAGE = re.compile(rb"PAR1(\x15[\x80-\xff]*[\x00-\x7f]){4}")
_SETTINGS = {
    "pre_buffer": False,
    "buffer_size": MIB,
    "page_checksum_verification": True,
    "coerce_int96_timestamp_unit": "us",  # nanoseconds would wrap round after the year 2262
}


def open_parquet(files: Files) -> Table:
    schemas: dict[Path, pa.Schema] = {}
    total = 0
    for path in files.paths:
        with _opened(path) as file:
            schemas[path] = file.schema_arrow.remove_metadata()
            indexes = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
            total += file.metadata.num_rows
    partitions = {path: files.partitions(path) for path in files.paths}
    stored = dict.fromkeys(name for schema in schemas.values() for name in schema.names)
    in_paths = dict.fromkeys(name for values in partitions.values() for name in values)

    def column_type(name: str) -> pa.DataType:
        types = {}
        for path, schema in schemas.items():
            if name in schema.names:
                types[schema.field(name).type] = path
            elif name not in partitions[path]:
                raise InputError(
                    f"{path} has no column {name!r}, though other files do. Leave it out with a "
                    "narrower glob."
                )
        if types:
            return _common_type(name, types)
        values = (partition[name] for partition in partitions.values())
        whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value or "0") for value in values)
        return pa.int64() if whole else pa.string()

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        schema = pa.schema({name: column_type(name) for name in names})

        def batches() -> Iterator[pa.RecordBatch]:
            for path, held in schemas.items():
                own = [name for name in names if name in held.names]
                coded = [n for n in own if n in repeating and is_text(held.field(n).type)]
                for batch in _read(path, own or held.names[:1], coded, files.row_groups):
                    columns = [
                        batch[column.name]
                        if column.name in own
                        else constant(partitions[path][column.name], column.type, len(batch))
                        for column in schema
                    ]
                    yield pa.RecordBatch.from_arrays(columns, names)

        return BatchStream(schema, batches(), total)

    saved_indexes = [name for name in stored if name in indexes]
    names = [name for name in stored | in_paths if name not in saved_indexes]
    return Table(files.label, "Parquet", names, select, indexes=saved_indexes)


def verify_checksums(path: Path, folded_names: set[str]) -> None:
    """Reads these columns if they have checksums, for a reader that would not verify them."""
    with path.open("rb") as raw:
        if not _CHECKSUM_IN_FIRST_PAGE.match(raw.read(32)):
            return
    with _opened(path) as file:
        names = [name for name in file.schema_arrow.names if name.casefold() in folded_names]
    for _ in _read(path, names, [], None):
        pass


@contextmanager
def _opened(path: Path, coded: list[str] | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with (
            pa.OSFile(bytes(path)) as raw,
            pq.ParquetFile(raw, read_dictionary=coded, **_SETTINGS) as file,
        ):
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(
            f"{path} cannot be read as Parquet: {str(error).strip().rstrip('.')}. "
            "Check that it was written and copied completely."
        ) from None


def _read(
    path: Path, names: list[str], coded: list[str], row_groups: range | None
) -> Iterator[pa.RecordBatch]:
    if coded:
        with _opened(path) as file:
            coded = [name for name in coded if _has_small_dictionaries(file.metadata, name)]
    with _opened(path, coded) as file:
        prefixes = tuple(name + "." for name in names)
        paths = (file.schema.column(leaf).path for leaf in range(file.metadata.num_columns))
        leaves = [leaf for leaf, name in enumerate(paths) if (name + ".").startswith(prefixes)]
        fitting = _FIRST_ROWS
        for position in range(file.num_row_groups) if row_groups is None else row_groups:
            group = file.metadata.row_group(position)
            size = sum(_decoded_bytes(group.column(leaf)) for leaf in leaves)
            most = _rows_per_batch(group.num_rows, size)
            # Arrow's own threads would keep memory that no budget counts.
            batches = file.iter_batches(min(most, fitting), [position], names, use_threads=False)
            for batch in batches:
                # Writers cut long text short in their statistics, or leave those out.
                fitting = _rows_per_batch(len(batch), size_of(batch))
                file.reader.set_batch_size(min(most, fitting))
                yield batch


def _rows_per_batch(rows: int, size: int) -> int:
    return max(1, BATCH_BYTES * rows // max(size, 1))


def _has_small_dictionaries(metadata: pq.FileMetaData, name: str) -> bool:
    """Where a writer gave up on a dictionary, Arrow would build one of the whole row group."""
    leaves = [at for at in range(metadata.num_columns) if metadata.schema.column(at).path == name]
    chunks = (metadata.row_group(at).column(leaves[0]) for at in range(metadata.num_row_groups))
    return all(
        chunk.has_dictionary_page
        and not any(encoding.startswith("DELTA") for encoding in chunk.encodings)
        and chunk.total_uncompressed_size <= min(3 * chunk.num_values + MIB, BATCH_BYTES)
        for chunk in chunks
    )


def _decoded_bytes(chunk: pq.ColumnChunkMetaData) -> int:
    width = 8
    if chunk.physical_type == "BYTE_ARRAY":
        # Repeated text is stored once, so its stored size says little.
        known = chunk.is_stats_set and chunk.statistics.has_min_max
        width += max(len(chunk.statistics.min_raw), len(chunk.statistics.max_raw)) if known else 64
    return max(chunk.num_values * width, chunk.total_uncompressed_size)


def _common_type(name: str, types: dict[pa.DataType, Path]) -> pa.DataType:
    known = [kind for kind in types if kind not in UNKNOWN_TYPES] or [*types]
    try:
        schemas = [pa.schema({name: plain_type(kind)}) for kind in known]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        found = " and ".join(f"{kind} in {types[kind]}" for kind in known[:3])
        raise InputError(f"Column {name!r} is {found}. Give it one type in all files.") from None
