"""Applies the wide layout to Arrow rows.

All columns are stacked into one matrix of codes, so that thousands of them cost few calls.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import wide
from sqlmine.sources.batches import BATCH_BYTES, conform, offsets_of, plain_type
from sqlmine.sources.items import texts
from sqlmine.sources.table import BatchStream

_CELLS = 2**19  # stacked at a time
_LEAST_ROWS = 128


def wide_to_lists(
    rows: BatchStream, names: Sequence[str], label: str, workspace: Workspace
) -> BatchStream:
    """Replaces the named columns by one list column, which takes the first one's name."""
    wide.refuse_nested(rows.schema, names, label)
    kept = sorted(set(rows.schema.names) - set(names))
    columns = [wide.Column(name) for name in names]
    step = max(_CELLS // len(names), min(_LEAST_ROWS, 4 * _CELLS // len(names)), 1)
    # A column's kind depends on all of its values, so the cells are kept for a second pass.
    spool = Spool(pa.schema([]), workspace.scratch, BATCH_BYTES)
    for batch in rows.batches:
        cells = batch.select(names)
        for start in range(0, len(batch), step):
            codes, values = _stacked(cells.slice(start, step).columns)
            _look_at(codes, values, columns)
            narrow = codes.ravel().astype(np.min_scalar_type(len(values)))
            for part in (to_arrow(narrow), values, *(batch[n][start : start + step] for n in kept)):
                spool.append(pa.RecordBatch.from_arrays([pa.concat_arrays([part])], ["part"]))
    flags = wide.one_hot_columns(columns, label, workspace)
    is_flag = np.array([name in flags for name in names])
    prefixes = texts(name if name in flags else name + "=" for name in names)
    present = texts(wide.means_present(columns, flags))

    def batches() -> Iterator[pa.RecordBatch]:
        parts = (batch["part"] for batch in spool)
        for narrow, values, *keys in zip(*[parts] * (2 + len(kept)), strict=True):
            codes = to_numpy(narrow.cast(pa.int32()), np.int32).reshape(len(names), -1)
            lists = _lists(codes, values, is_flag, prefixes, present)
            yield pa.RecordBatch.from_arrays([*keys, lists], [*kept, names[0]])
        spool.clear()

    schema = pa.schema([*map(rows.schema.field, kept), (names[0], pa.list_(pa.string()))])
    return BatchStream(schema, batches(), rows.total)


def _stacked(columns: list[pa.Array]) -> tuple[np.ndarray, pa.Array]:
    """A code for each column and row, and the text that each code stands for."""
    columns = list(map(decoded, columns))
    alike = defaultdict(list)
    for position, column in enumerate(columns):
        alike[column.type].append(position)
    codes = np.empty((len(columns), len(columns[0])), np.int32)
    values: list[pa.Array] = []
    for kind, positions in alike.items():
        cells = conform(pa.concat_arrays([columns[at] for at in positions]), plain_type(kind))
        cells = pc.dictionary_encode(cells, null_encoding="encode")
        found = to_numpy(cells.indices, np.int32).reshape(len(positions), -1)
        codes[positions] = found + sum(map(len, values))
        values.append(_as_text(cells.dictionary))
    return codes, pa.concat_arrays(values)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), pa.nulls(1, values.type)[0], values)
    return values.cast(pa.string())


def _look_at(codes: np.ndarray, values: pa.Array, columns: list[wide.Column]) -> None:
    unsettled = [at for at, each in enumerate(columns) if len(each.spellings) < wide.ENOUGH_VALUES]
    ordered = np.sort(codes[unsettled], axis=1)
    places, rows = np.nonzero(np.diff(ordered, axis=1, prepend=-1))
    early = np.arange(len(places)) - np.searchsorted(places, places) < wide.ENOUGH_VALUES
    seen = values.take(to_arrow(ordered[places[early], rows[early]])).to_pylist()
    counts = np.diff(places * ordered.shape[1] + rows, append=ordered.size)[early]
    for place, value, count in zip(places[early].tolist(), seen, counts.tolist(), strict=True):
        columns[unsettled[place]].see(value, count)


def _lists(
    codes: np.ndarray, values: pa.Array, is_flag: np.ndarray, prefixes: pa.Array, present: pa.Array
) -> pa.ListArray:
    nothing = pa.concat_arrays([texts(["", wide.MISSING]), pa.nulls(1, pa.string())])
    says_yes = to_numpy(pc.is_in(values, present), np.bool_)
    is_given = ~to_numpy(pc.is_in(values, nothing), np.bool_)
    is_item = np.empty(codes.shape, np.bool_)
    is_item[is_flag], is_item[~is_flag] = says_yes[codes[is_flag]], is_given[codes[~is_flag]]
    rows, places = np.nonzero(is_item.T)
    suffixes = pa.concat_arrays([values, nothing[:1]]).take(
        to_arrow(np.where(is_flag[places], len(values), codes[places, rows]))
    )
    items = pc.binary_join_element_wise(prefixes.take(to_arrow(places)), suffixes, nothing[0])
    return pa.ListArray.from_arrays(to_arrow(offsets_of(is_item.sum(axis=0))), items)
