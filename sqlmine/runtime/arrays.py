"""Between NumPy and Arrow without copies. Arrow's own converters import pandas, which is slow."""

import numpy as np
import pyarrow as pa


def to_arrow(values: np.ndarray) -> pa.Array:
    """A flat array of numbers or booleans."""
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else values
    buffer = pa.py_buffer(np.ascontiguousarray(data))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(array: pa.Array | pa.ChunkedArray, dtype: type) -> np.ndarray:
    """A read-only view of fixed-width values as `dtype`. What stands for a NULL is undefined."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks() if array.num_chunks else pa.nulls(0, array.type)
    if array.type == pa.bool_():
        array = array.cast(pa.uint8())
    width = array.type.byte_width
    data = array.buffers()[1] if len(array) else b""
    raw = np.frombuffer(data, np.uint8)[array.offset * width :][: len(array) * width]
    view: np.ndarray = raw.view(dtype)
    view.flags.writeable = False
    return view


def decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def pooled(length: int, dtype: type) -> np.ndarray:
    """An empty array from Arrow's pool, which keeps its pages where NumPy maps new ones."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def to_lists(offsets: np.ndarray, values: np.ndarray) -> pa.ListArray:
    return pa.ListArray.from_arrays(to_arrow(offsets), to_arrow(values))


def from_lists(lists: pa.ListArray) -> tuple[np.ndarray, np.ndarray]:
    """Offsets and values of a list<int32> array. The first offset need not be 0."""
    return to_numpy(lists.offsets, np.int32), to_numpy(lists.values, np.int32)
