"""Data that a Python program holds: Arrow, pandas, Polars, DuckDB relations and iterables."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa
lazy import pandas
lazy import polars

from sqlmine.engines import quote
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.formats.lakes import refuse_local_lake_tables
from sqlmine.sources.relations import cast_to_text
from sqlmine.sources.table import BatchStream, Table, basket_batch, basket_table
from sqlmine.sources.values import python_values, settle_types
lazy from sqlmine.engines.duckdb.database import translating

_CHUNK = 2**18  # rows of a frame, or items of an iterable, converted at a time


def open_object(given: Any, options: Options) -> Table:
    # By module name, so that no library is imported just to ask.
    libraries = {kind.__module__.partition(".")[0].lstrip("_") for kind in type(given).__mro__}
    if isinstance(given, pa.Array | pa.ChunkedArray):
        given = pa.Table.from_arrays([given], ["items"])
    if isinstance(given, pa.RecordBatch):
        given = pa.Table.from_batches([given])
    if isinstance(given, pa.Table):
        return _arrow_table(given)
    if "pandas" in libraries and hasattr(given, "columns"):
        return _pandas(given)
    if "polars" in libraries:
        return _polars(given if hasattr(given, "lazy") else given.to_frame("items"))
    if "duckdb" in libraries and hasattr(given, "project"):
        return _relation(given)
    if "pyarrow" in libraries and hasattr(given, "scanner"):
        return _dataset(given)
    if "pandas" not in libraries and hasattr(given, "__arrow_c_stream__"):
        return _stream(pa.RecordBatchReader.from_stream(given))
    if getattr(given, "ndim", 1) > 1 and options.layout != "baskets":
        raise InputError(
            "A matrix could be one-hot or hold a basket a row. Pass a data frame with "
            "--layout onehot for the first, or --layout baskets for the second."
        )
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise InputError(
            f"A {type(given).__name__} is no source. Pass a path, an Arrow table or stream, a "
            "data frame, a DuckDB relation or an iterable of baskets."
        )
    batches = map(basket_batch, _basket_lists(given))
    rows = settle_types(["items"], batches, "The iterable")
    return basket_table("The iterable", "Python iterable", rows)


def _arrow_table(table: pa.Table) -> Table:
    def select(names: list[str], repeating: list[str]) -> BatchStream:
        chosen = table.select(names)
        return BatchStream(chosen.schema, iter(chosen.to_batches()), len(chosen))

    return Table("The table", "Arrow table", table.schema.names, select)


def _stream(reader: pa.RecordBatchReader) -> Table:
    def select(names: list[str], repeating: list[str]) -> BatchStream:
        schema = pa.schema(map(reader.schema.field, names))
        return BatchStream(schema, (batch.select(names) for batch in reader))

    return Table("The stream", "Arrow stream", reader.schema.names, select)


def _dataset(dataset: Any) -> Table:
    refuse_local_lake_tables(getattr(dataset, "files", ()))

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        scanner = dataset.scanner(columns=names, batch_readahead=1, fragment_readahead=1)
        return BatchStream(scanner.projected_schema, scanner.to_batches())

    return Table("The dataset", "Arrow dataset", dataset.schema.names, select)


def _relation(relation: Any) -> Table:
    def select(names: list[str], repeating: list[str]) -> BatchStream:
        types = dict(zip(relation.columns, map(str, relation.types), strict=True))
        columns = (f"{quote(n)}{cast_to_text(types[n])} AS {quote(n)}" for n in names)
        with translating("The relation"):
            reader = relation.project(", ".join(columns)).to_arrow_reader(_CHUNK // 4)

        def batches() -> Iterator[pa.RecordBatch]:
            with translating("The relation"):
                yield from reader

        return BatchStream(reader.schema, batches())

    return Table("The relation", "DuckDB relation", list(relation.columns), select)


def _polars(frame: Any) -> Table:
    def select(names: list[str], repeating: list[str]) -> BatchStream:
        chosen = frame.select(polars.selectors.by_name(names))
        if polars.Object in chosen.collect_schema().dtypes():  # Arrow would get their addresses
            raise InputError("A column of the frame holds Python objects. Convert it to text.")
        eager = isinstance(chosen, polars.DataFrame)
        parts = [chosen] if eager else chosen.collect_batches(chunk_size=_CHUNK)
        batches = (batch for part in parts for batch in pa.RecordBatchReader.from_stream(part))
        empty = pa.RecordBatchReader.from_stream(chosen.clear().lazy().collect())
        return BatchStream(empty.schema, batches, len(chosen) if eager else None)

    return Table("The frame", "Polars frame", frame.collect_schema().names(), select)


def _pandas(frame: Any) -> Table:
    labels = {str(label): label for label in frame.columns}
    levels = [level for level in frame.index.names if isinstance(level, str)]

    def select(names: list[str], repeating: list[str]) -> BatchStream:
        columns = [
            (frame[labels[name]] if name in labels else frame.index.get_level_values(name)).array
            for name in names
        ]
        # An object may be a long list.
        has_objects = any(column.dtype.name == "object" for column in columns)
        step = max(4096, (_CHUNK // 4 if has_objects else 4 * _CHUNK) // max(len(names), 4))
        mixed = list(map(_mixes_text, columns))

        def batches() -> Iterator[pa.RecordBatch]:
            for start in range(0, len(frame), step):
                part = list(
                    map(_from_pandas, (each[start : start + step] for each in columns), mixed)
                )
                yield from pa.table(part, names).to_batches()

        return settle_types(names, batches(), "The frame")._replace(total=len(frame))

    # A named index is a key that options may name, and never a column of items.
    indexes = [level for level in levels if level not in labels]
    return Table(
        "The frame", "pandas frame", list(map(str, frame.columns)), select, indexes=indexes
    )


def _mixes_text(column: Any) -> bool:
    """Whether a column has both text and other plain values, as `read_excel` gives them."""
    values = column.to_numpy() if column.dtype.name == "object" else []
    kinds = set(map(type, values)) if "mixed" in pandas.api.types.infer_dtype(values) else set()
    return str in kinds and not any(issubclass(kind, Iterable) for kind in kinds - {str})


def _from_pandas(values: Any, as_text: bool) -> pa.Array:
    if as_text:
        return python_values(values.to_numpy(na_value=None), pa.string())
    kind = getattr(values, "categories", values).dtype.name
    if kind.startswith(("period", "interval")):  # Arrow would keep only their inner numbers
        return python_values(values.astype("category").rename_categories(str))
    if values.dtype.name == "object":
        given = values[~values.isna()]
        if len(given) and _is_basket(given[0]):
            return next(_basket_lists(values, math.inf))
    return python_values(values.to_dense() if hasattr(values, "to_dense") else values)


def _basket_lists(baskets: Iterable[Any], most: float = _CHUNK) -> Iterator[pa.ListArray]:
    items: list[Any] = []
    ends = [0]
    for basket in baskets:
        items += basket if type(basket) is list else _items_of(basket)
        ends.append(len(items))
        if len(items) + len(ends) >= most:
            yield pa.ListArray.from_arrays(ends, python_values(items))
            items, ends = [], [0]
    yield pa.ListArray.from_arrays(ends, python_values(items))


def _is_basket(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _items_of(basket: Any) -> Iterable[Any]:
    if _is_basket(basket):
        return basket.tolist() if hasattr(basket, "tolist") else basket
    if isinstance(basket, str) or python_values([basket]).null_count == 0:
        raise InputError(
            f"Each basket must be a list, set or tuple of items, not a {type(basket).__name__}. "
            "Split text into items first, and pass records as a data frame."
        )
    return ()
