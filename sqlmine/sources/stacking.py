"""Turns Arrow columns of items into one list column, for the layouts baskets, onehot and wide.

All columns are stacked into one matrix of codes, so that thousands of them cost few calls.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.text import concatenated, texts
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import item_columns
from sqlmine.sources.batches import BATCH_BYTES, conform, offsets_of, plain_type
from sqlmine.sources.item_columns import ENOUGH_VALUES, Column
from sqlmine.sources.roles import Roles
from sqlmine.sources.signs import SAMPLE_ROWS, Lines, refuse_misread_lines
from sqlmine.sources.table import BatchStream

_CELLS = 2**19  # stacked at a time
_LEAST_ROWS = 128  # likewise, unless there are very many columns


def columns_to_lists(
    rows: BatchStream, roles: Roles, label: str, workspace: Workspace
) -> BatchStream:
    """The rows with one list column for the item columns. It takes the first one's name."""
    names = roles.items
    item_columns.refuse_nested(rows.schema, names, label)
    kept = sorted(set(rows.schema.names) - set(names))
    columns = [Column(name) for name in names]
    step = max(_CELLS // len(names), min(_LEAST_ROWS, 4 * _CELLS // len(names)), 1)

    def chunks() -> Iterator[list[pa.Array]]:
        """Of some rows: the codes of their cells, the codes' texts, and the other columns."""
        for batch in rows.batches:
            cells, others = batch.select(names), batch.select(kept)
            for start in range(0, len(batch), step):
                yield [*_stacked(cells.slice(start, step)), *others.slice(start, step).columns]

    # The rows that are looked at are kept for a second pass. In a wide table that is all of them,
    # since a column's kind depends on every value.
    spool, later, seen = Spool(pa.schema([]), workspace.scratch, BATCH_BYTES), chunks(), 0
    lines: Lines = []
    for codes, values, *others in later:
        matrix = _matrix(codes, len(names))
        if roles.spread == "baskets":
            lines += (values.take(to_arrow(row)).to_pylist() for row in matrix.T[:SAMPLE_ROWS])
        else:
            _look_at(matrix, values, columns)
        for part in (codes, values, *others):
            spool.append(pa.RecordBatch.from_arrays([pa.concat_arrays([part])], ["part"]))
        if (seen := seen + matrix.shape[1]) >= SAMPLE_ROWS and roles.spread != "wide":
            break
    flags: set[str] = set()
    if roles.spread == "baskets":
        refuse_misread_lines(lines, names, label, workspace.options)
    else:
        flags = item_columns.one_hot_columns(columns, roles.spread, label, workspace)

    def batches() -> Iterator[pa.RecordBatch]:
        first = itertools.batched((batch["part"] for batch in spool), 2 + len(kept), strict=True)
        for codes, values, *others in itertools.chain(first, later):
            lists = _lists(_matrix(codes, len(names)), values, roles, flags, label)
            yield pa.RecordBatch.from_arrays([*others, lists], [*kept, names[0]])
        spool.clear()

    schema = pa.schema([*map(rows.schema.field, kept), (names[0], pa.list_(pa.string()))])
    return BatchStream(schema, batches(), rows.total)


def _stacked(batch: pa.RecordBatch) -> tuple[pa.Array, pa.Array]:
    """A code for each cell, column after column, and the text that each code stands for."""
    columns = list(map(decoded, batch.columns))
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
    narrowest = np.min_scalar_type(sum(map(len, values)))
    return to_arrow(codes.ravel().astype(narrowest)), pa.concat_arrays(values)


def _matrix(codes: pa.Array, columns: int) -> np.ndarray:
    return to_numpy(codes.cast(pa.int32()), np.int32).reshape(columns, -1)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), pa.nulls(1, values.type)[0], values)
    return pc.utf8_trim(values.cast(pa.string()), " ")


def _look_at(codes: np.ndarray, values: pa.Array, columns: list[Column]) -> None:
    unsettled = [at for at, each in enumerate(columns) if len(each.counts) < ENOUGH_VALUES]
    ordered = np.sort(codes[unsettled], axis=1)
    places, rows = np.nonzero(np.diff(ordered, axis=1, prepend=-1))
    early = np.arange(len(places)) - np.searchsorted(places, places) < ENOUGH_VALUES
    seen = values.take(to_arrow(ordered[places[early], rows[early]])).to_pylist()
    counts = np.diff(places * ordered.shape[1] + rows, append=ordered.size)[early]
    for place, value, count in zip(places[early].tolist(), seen, counts.tolist(), strict=True):
        columns[unsettled[place]].see(value, count)


def _lists(
    codes: np.ndarray, values: pa.Array, roles: Roles, flags: set[str], label: str
) -> pa.ListArray:
    def matching(pattern: str) -> np.ndarray:
        found = pc.match_substring_regex(values, pattern, ignore_case=True)
        return to_numpy(found, np.bool_) & to_numpy(values.is_valid(), np.bool_)

    names, is_flag = texts(roles.items), np.array([name in flags for name in roles.items])
    is_item = np.empty(codes.shape, np.bool_)
    is_given = matching("(?s)." if roles.spread == "baskets" else r"(?s)[^?]|..")
    is_item[~is_flag] = is_given[codes[~is_flag]]
    if flags:
        says_yes = matching(item_columns.YES)
        is_item[is_flag] = says_yes[codes[is_flag]]
        is_word = is_given & ~says_yes & ~matching(item_columns.NO)
        if is_word.any():  # which a one-hot column may hold only if it is its name
            places, rows = np.nonzero(is_word[codes] & is_flag[:, None])
            words = values.take(to_arrow(codes[places, rows]))
            pairs = map(pc.utf8_lower, (words, names.take(to_arrow(places))))
            if not (is_name := to_numpy(pc.equal(*pairs), np.bool_)).all():
                at = is_name.argmin()
                raise item_columns.not_one_hot(roles.items[places[at]], words[at].as_py(), label)
            is_item[places, rows] = True
    rows, places = np.nonzero(is_item.T)
    if is_flag.all():
        items = names.take(to_arrow(places))
    elif roles.spread == "baskets":
        items = values.take(to_arrow(codes[places, rows]))
    else:
        suffixes = pa.concat_arrays([concatenated("=", values), texts([""])])
        chosen = np.where(is_flag[places], len(values), codes[places, rows])
        items = concatenated(names.take(to_arrow(places)), suffixes.take(to_arrow(chosen)))
    return pa.ListArray.from_arrays(to_arrow(offsets_of(is_item.sum(axis=0))), items)
