"""Batches of even size and plain types, whatever a reader gave."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import LimitError
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.sources.items import is_text, texts
from sqlmine.sources.limits import LONGEST_BASKET

BATCH_BYTES = 8 * MIB
_SMALL_BATCH = BATCH_BYTES // 6
_MOST_AHEAD = 4


def is_list(kind: pa.DataType) -> bool:
    return isinstance(
        kind,
        pa.ListType
        | pa.LargeListType
        | pa.FixedSizeListType
        | pa.ListViewType
        | pa.LargeListViewType,
    )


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
    """Large batches are cut, and runs of small ones are joined."""
    waiting: list[pa.RecordBatch] = []
    held = 0
    for batch in batches:
        size = size_of(batch)
        if waiting and (size > _SMALL_BATCH or batch.schema != waiting[0].schema):
            yield _joined(waiting)
            held = 0
        if size > BATCH_BYTES and len(batch) > 1:
            yield from rebatch(_cut(batch, size))
        elif len(batch):
            waiting.append(batch)
            held += max(size, 1024)
            if held > 2 * _SMALL_BATCH:
                yield _joined(waiting)
                held = 0
    if waiting:
        yield _joined(waiting)


def decode_dictionaries(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    """With dictionaries decoded, a slice at a time, since long text may grow a thousandfold."""
    for batch in batches:
        size = size_of(batch, decoded=True)
        if size > BATCH_BYTES and len(batch) > 1:
            yield from decode_dictionaries(_cut(batch, size), schema)
        else:
            # A sliced list would be cast with the values of all the other slices.
            columns = map(conform, batch.columns, schema.types)
            yield pa.record_batch(list(columns), schema.names).cast(schema)


def size_of(batch: pa.RecordBatch, *, decoded: bool = False) -> int:
    """Counts 8 bytes or more for each value, so that it bounds their number too."""
    return sum(_bytes(column, decoded) for column in batch.columns)


def _cut(batch: pa.RecordBatch, size: int) -> Iterator[pa.RecordBatch]:
    rows = max(1, len(batch) // -(-size // BATCH_BYTES))
    return (batch.slice(start, rows) for start in range(0, len(batch), rows))


def _joined(waiting: list[pa.RecordBatch]) -> pa.RecordBatch:
    batch = waiting[0] if len(waiting) == 1 else pa.concat_batches(waiting)
    waiting.clear()
    return batch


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


def threaded_map[T, U](parse: Callable[[T], U], blocks: Iterable[T], threads: int) -> Iterator[U]:
    """`map` on a few threads, in order, so that parsing does not wait for its consumer."""
    if threads == 1:
        yield from map(parse, blocks)
        return
    threads = min(threads, _MOST_AHEAD)
    pending: deque[Future[U]] = deque()
    with ThreadPoolExecutor(threads, "sqlmine-reader") as pool:
        for block in blocks:
            pending.append(pool.submit(parse, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
