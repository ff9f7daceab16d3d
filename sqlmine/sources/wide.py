"""The wide layout: a one-hot column gives the item `column`, any other `column=value`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import BATCH_BYTES, conform, decoded, evenly, offsets_of, plain_schema
from sqlmine.sources.items import texts
from sqlmine.sources.table import Rows

MISSING = "?"
_PRESENT = {"1", "true", "t", "yes", "y", "x"}
_SURE_FLAGS = {"1", "0", "true", "false"}
# These are also common codes of categories, so they are flags only where all columns are.
_MAYBE_FLAGS = ({"t", "f"}, {"yes", "no"}, {"y", "n"}, {"x"})
_ZERO_OR_ONE = re.compile(r"([01])(?:\.0*|,00?)?(?:e[-+]?0+)?")
# More distinct values than any kind of flag has.
ENOUGH_VALUES = 32


@dataclass
class Column:
    name: str
    values: set[str] = field(default_factory=set)  # some of them, as `_meaning` gives them
    present: set[str] = field(default_factory=set)  # how the values that mean yes are spelled

    def see(self, values: Sequence[str | None]) -> None:
        for value in values:
            if value and value != MISSING:
                self.values.add(_meaning(value))
                if _meaning(value) in _PRESENT:
                    self.present.add(value)

    @property
    def is_flag(self) -> bool:
        return self.values <= _SURE_FLAGS or self.values == {"t"}

    @property
    def is_spoiled_flag(self) -> bool:
        """A flag but for one word, such as n/a or a unit."""
        strays = self.values - _SURE_FLAGS
        return len(strays) == 1 < len(self.values) and not min(strays).lstrip("-").isdecimal()


def _meaning(value: str) -> str:
    number = _ZERO_OR_ONE.fullmatch(value.lower())
    return number[1] if number else value.lower()


def one_hot_columns(columns: list[Column], label: str, workspace: Workspace) -> set[str]:
    """The names of the columns that say whether an item is present."""
    others = [column for column in columns if not column.is_flag]
    if all(any(column.values <= kind for kind in _MAYBE_FLAGS) for column in others):
        return {column.name for column in columns}
    flags = {column.name for column in columns if column.values and column.is_flag}
    spoiled = [column for column in others if column.is_spoiled_flag]
    counts = [column for column in others if "0" in column.values]
    if 2 * (len(flags) + len(spoiled)) >= len(flags) + len(others) and (
        spoiled or len(counts) == len(others)
    ):
        column = (spoiled or counts)[0]
        raise InputError(
            f"{label} looks one-hot, but column {column.name!r} holds "
            f"{min(column.values - _SURE_FLAGS)[:60]!r}. Leave only 0 and 1 in it, write "
            "categories as words, or name it with --basket if it is a key."
        )
    if flags:
        workspace.progress.note(
            f"{label} has {len(flags):,} one-hot columns and {len(others):,} that give "
            f"column=value items, such as {others[0].name!r}."
        )
    return flags


def refuse_nested(schema: pa.Schema, names: Sequence[str], label: str) -> None:
    for name in names:
        if pa.types.is_nested(schema.field(name).type):
            raise InputError(
                f"Column {name!r} of {label} is nested. For a column of lists, pass --item "
                "instead of --layout wide."
            )


def wide_to_lists(rows: Rows, names: Sequence[str], label: str, workspace: Workspace) -> Rows:
    """Replaces the named columns by one list column, which takes the first one's name."""
    schema = plain_schema(rows.schema)
    refuse_nested(schema, names, label)
    # A column's kind depends on all of its values, so the rows are kept for a second pass.
    spool = Spool(schema, workspace.scratch, 2 * BATCH_BYTES)
    columns = [Column(name) for name in names]
    for batch in evenly(rows.batches):
        plain = [decoded(conform(batch[column.name], column.type)) for column in schema]
        batch = pa.RecordBatch.from_arrays(plain, schema.names)
        spool.append(batch)
        for column in columns:
            if len(column.values) < ENOUGH_VALUES:
                column.see(_as_text(batch[column.name].unique()[:ENOUGH_VALUES]).to_pylist())
    flags = one_hot_columns(columns, label, workspace)
    kept = sorted(set(schema.names) - set(names))

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in spool:
            yield batch.select(kept).append_column(names[0], _lists(batch, names, flags))
        spool.clear()

    listed = pa.schema([*map(schema.field, kept), (names[0], pa.list_(pa.string()))])
    return Rows(listed, batches(), spool.rows)


def _lists(batch: pa.RecordBatch, names: Sequence[str], flags: set[str]) -> pa.ListArray:
    items: dict[str, int] = {}
    codes = np.empty((len(names), len(batch)), np.int32)
    for position, name in enumerate(names):
        cells = pc.dictionary_encode(batch[name], null_encoding="encode")
        found = (_item(name, value, flags) for value in _as_text(cells.dictionary).to_pylist())
        code = [-1 if item is None else items.setdefault(item, len(items)) for item in found]
        codes[position] = np.array(code, np.int32)[to_numpy(cells.indices, np.int32)]
    present = codes.T >= 0
    values = pa.DictionaryArray.from_arrays(to_arrow(codes.T[present]), texts(items))
    return pa.ListArray.from_arrays(to_arrow(offsets_of(present.sum(axis=1))), values)


def _item(name: str, value: str | None, flags: set[str]) -> str | None:
    if not value or value == MISSING:
        return None
    if name in flags:
        return name if _meaning(value) in _PRESENT else None
    return f"{name}={value}"


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), pa.nulls(1, values.type)[0], values)
    return values.cast(pa.string())
