"""Data that a Python program holds: Arrow, pandas, Polars, DuckDB relations and iterables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pyarrow as pa

from sqlmine.db.database import quote
from sqlmine.errors import InputError
from sqlmine.options import Options
from sqlmine.sources.table import (
    Rows,
    Table,
    basket_batch,
    basket_schema,
    basket_table,
    settle_types,
)

_CHUNK = 2**18  # rows of a frame, or items of an iterable, converted at a time
_ONE_TYPE = "Items must all have one type, such as str or int. Convert them first"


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
            "layout='wide' for the first, or layout='baskets' for the second."
        )
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise InputError(
            f"A {type(given).__name__} is no source. Pass a path, an Arrow table or stream, a "
            "data frame, a DuckDB relation or an iterable of baskets."
        )
    batches = (basket_batch(_basket_lists(chunk)) for chunk in _chunks(given))
    rows = settle_types(["items"], batches, "The iterable")
    if rows.schema.types == [pa.null()]:
        rows = rows._replace(schema=basket_schema(pa.null()))
    return basket_table("The iterable", rows)


def _arrow_table(table: pa.Table) -> Table:
    def select(names: list[str], repeating: list[str]) -> Rows:
        chosen = table.select(names)
        return Rows(chosen.schema, iter(chosen.to_batches()), len(chosen))

    return Table("The table", table.schema.names, select)


def _stream(reader: pa.RecordBatchReader) -> Table:
    def select(names: list[str], repeating: list[str]) -> Rows:
        schema = pa.schema(map(reader.schema.field, names))
        return Rows(schema, (batch.select(names) for batch in reader))

    return Table("The stream", reader.schema.names, select)


def _dataset(dataset: Any) -> Table:
    def select(names: list[str], repeating: list[str]) -> Rows:
        scanner = dataset.scanner(columns=names, batch_readahead=1, fragment_readahead=1)
        return Rows(scanner.projected_schema, scanner.to_batches())

    return Table("The dataset", dataset.schema.names, select)


def _relation(relation: Any) -> Table:
    def select(names: list[str], repeating: list[str]) -> Rows:
        reader = relation.project(", ".join(map(quote, names))).to_arrow_reader(_CHUNK // 4)
        return Rows(reader.schema, iter(reader))

    return Table("The relation", list(relation.columns), select)


def _polars(frame: Any) -> Table:
    def select(names: list[str], repeating: list[str]) -> Rows:
        import polars

        chosen = frame.select(polars.selectors.by_name(names))
        eager = isinstance(chosen, polars.DataFrame)
        parts = [chosen] if eager else chosen.collect_batches(chunk_size=_CHUNK)
        batches = (batch for part in parts for batch in pa.RecordBatchReader.from_stream(part))
        empty = pa.RecordBatchReader.from_stream(chosen.clear().lazy().collect())
        return Rows(empty.schema, batches, len(chosen) if eager else None)

    return Table("The frame", frame.collect_schema().names(), select)


def _pandas(frame: Any) -> Table:
    labels = {str(label): label for label in frame.columns}
    levels = [level for level in frame.index.names if level and level not in labels]

    def column(name: str) -> Any:
        values = frame[labels[name]] if name in labels else frame.index.get_level_values(name)
        return values.array

    def convert(name: str, values: Any, kind: pa.DataType | None = None) -> pa.Array:
        try:
            dense = values.to_dense() if hasattr(values, "to_dense") else values
            return pa.array(dense, kind, from_pandas=True)
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(f"Column {name!r} cannot be read. {_ONE_TYPE} ({error}).") from None

    def select(names: list[str], repeating: list[str]) -> Rows:
        columns = {name: column(name) for name in names}
        types = {
            name: pa.infer_type(values.to_numpy(), from_pandas=True)
            if str(values.dtype) == "object" and len(values)
            else convert(name, values[:0]).type
            for name, values in columns.items()
        }
        step = max(4096, 4 * _CHUNK // max(len(names), 4))

        def batches() -> Iterator[pa.RecordBatch]:
            for start in range(0, len(frame), step):
                part = {name: convert(name, columns[name][start : start + step]) for name in names}
                yield from pa.table(part).to_batches()

        return Rows(pa.schema(types), batches(), len(frame))

    # A named index is a key that options may name, and never a column of items.
    return Table("The frame", [str(label) for label in frame.columns], select, indexes=levels)


def _chunks(baskets: Iterable[Any]) -> Iterator[list[list[Any]]]:
    chunk: list[list[Any]] = []
    size = 0
    for basket in baskets:
        # Copied, since a generator may refill one list.
        chunk.append(basket[:] if type(basket) is list else _as_list(basket))
        size += len(chunk[-1]) + 1
        if size >= _CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _as_list(basket: Any) -> list[Any]:
    if basket is None or (isinstance(basket, float) and basket != basket):
        return []
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        raise InputError(
            f"Each basket must be a list, set or tuple of items, not a {type(basket).__name__}. "
            "Split text into items first, and pass records as a data frame."
        )
    return basket.tolist() if hasattr(basket, "tolist") else list(basket)


def _basket_lists(chunk: list[list[Any]]) -> pa.Array:
    try:
        return pa.array(chunk, from_pandas=True)  # so that NaN is no item
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(f"{_ONE_TYPE} ({error}).") from None
