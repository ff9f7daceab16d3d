"""Batches of even size and plain types, whatever a reader gave."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import LimitError
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.text import texts
from sqlmine.sources.items import is_text
from sqlmine.sources.limits import LONGEST_BASKET

BATCH_BYTES = 8 * MIB
_SMALL_BATCH = BATCH_BYTES // 6


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) and hasattr(kind, "value_field") and not pa.types.is_map(kind)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type without its choice of encoding."""
    if is_list(kind):
        return pa.list_(plain_type(kind.value_type))
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return plain_type(kind.value_type)
    if is_text(kind) or pa.types.is_null(kind):
        return pa.string()
    if kind in (pa.large_binary(), pa.binary_view()):
        return pa.binary()
    return pa.float32() if kind == pa.float16() else kind


def plain_schema(schema: pa.Schema) -> pa.Schema:
    return pa.schema([(column.name, plain_type(column.type)) for column in schema])


def conform(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """The column as the plain type `kind`, or as a dictionary of it. NULL lists become empty."""
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    if pa.types.is_list(kind) and is_list(column.type):
        offsets = list_offsets(column)
        return pa.ListArray.from_arrays(
            to_arrow(offsets), conform(column.flatten(), kind.value_type)
        )
    if pa.types.is_dictionary(column.type):
        values = conform(column.dictionary, kind)
        if values.null_count or len(values) > len(column):
            return values.take(column.indices)
        return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), values, safe=False)
    if column.type in (pa.large_string(), pa.large_binary()) and column.offset:
        column = pa.concat_arrays([column])  # a slice may start past what 32-bit offsets reach
    return column if column.type == kind else column.cast(kind)


def constant(value: str | None, kind: pa.DataType, rows: int) -> pa.Array:
    one = pa.nulls(1, kind) if value is None else texts([value]).cast(kind)
    return pa.repeat(one[0], rows)


def list_offsets(lists: pa.Array) -> np.ndarray:
    """Where each list starts in `lists.flatten()`, and where the last one ends."""
    lengths = to_numpy(pc.list_value_length(lists).cast(pa.int32()), np.int32)
    if lists.null_count:
        lengths = lengths * to_numpy(lists.is_valid(), np.uint8)
    if (longest := lengths.max(initial=0)) > LONGEST_BASKET:
        raise LimitError(
            f"A basket has {longest:,} items, and the limit is {LONGEST_BASKET:,}. "
            "Check that each line or list holds one basket."
        )
    return offsets_of(lengths)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def rebatch(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The same rows, with large batches cut and runs of small ones joined."""

    def sized(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, int]]:
        for batch in filter(len, batches):
            if (size := size_of(batch)) > BATCH_BYTES and len(batch) > 1:
                yield from sized(_cut(batch, size))
            else:
                yield batch, size

    runs = itertools.groupby(
        sized(batches), lambda pair: pair[1] <= _SMALL_BATCH and pair[0].schema
    )
    for small, pairs in runs:
        run = (batch for batch, _ in pairs)
        yield from joined_to(2 * _SMALL_BATCH, run, pa.concat_batches, size_of) if small else run


def decode_dictionaries(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """The rows in plain types, a slice at a time, since decoded text may grow a thousandfold."""
    for batch in batches:
        size = size_of(batch, decoded=True)
        if size > BATCH_BYTES and len(batch) > 1:
            yield from decode_dictionaries(_cut(batch, size), schema)
        else:
            # A sliced list would be cast with the values of all the other slices.
            columns = map(conform, batch.columns, schema.types)
            yield pa.record_batch(list(columns), schema.names).cast(schema)


def size_of(batch: pa.RecordBatch, *, decoded: bool = False) -> int:
    """A batch's bytes, with 8 or more for each value, so that it bounds their number too."""
    return sum(_bytes(column, decoded) for column in batch.columns)


def _cut(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    rows = max(1, len(batch) // -(-size // BATCH_BYTES))
    return (batch.slice(start, rows) for start in range(0, len(batch), rows))


def _bytes(column: pa.Array, decoded: bool) -> int:
    if is_list(column.type):
        return 4 * len(column) + _bytes(column.flatten(), decoded)
    if column.type in (pa.string_view(), pa.binary_view()):
        # Slices of views share all their buffers, so each view's own length is read.
        views = np.frombuffer(column.buffers()[1] or b"", np.int32)[4 * column.offset :: 4]
        return 8 * len(column) + int(views[: len(column)].sum())
    if pa.types.is_dictionary(column.type):
        size = 8 * len(column)
        if decoded and column.type.value_type in (pa.string(), pa.binary()):
            size += pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
        return size
    return max(8 * len(column), column.nbytes)
