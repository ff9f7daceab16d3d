"""The data inside a report, which page/result.js reads."""

import json
from collections.abc import Hashable, Iterable
from itertools import count, pairwise
from math import isfinite
from typing import IO, Any

import pyarrow as pa

from sqlmine.analysis.session import ResultSession
from sqlmine.errors import LimitError
from sqlmine.runtime import shares
from sqlmine.runtime.text import as_text, is_list

_BYTES_PER_NAME = 200  # beside its letters
# Seven digits of these are plenty, and halve the page.
_RATIOS = {
    "support",
    "other_support",
    "confidence",
    "lift",
    "strength",
    "sqlmine_strength",
    "expected",
    "evidence",
}


class PageData:
    """Writes lines of JSON, `[kind, content]`, a batch at a time.

    Items and groups are spelt once, in lines of the kinds `names` and `keys`, and rows hold their
    positions. They are text, since JavaScript would round a large id.
    """

    def __init__(self, file: IO[bytes], session: ResultSession) -> None:
        self._file, self._group_names = file, session.result.group_names
        self._positions: dict[str, dict[Hashable, int]] = {"names": {}, "keys": {}}
        self._room = shares.Answering.rows.of(session.workspace.budget())

    def write(self, kind: str, content: Any) -> int:
        line = json.dumps([kind, content], separators=(",", ":"), default=str)
        # With no "<" in it, no item's name can end the script element.
        return self._file.write(line.replace("<", "\\u003c").encode() + b"\n")

    def write_rows(self, kind: str, batches: Iterable[pa.RecordBatch]) -> None:
        """Each batch as its columns by name, with `group` in place of the group columns.

        The prefix that keeps a computed column apart from the user's group columns is dropped.
        """
        for batch in batches:
            keys = [as_text(batch[name]).to_pylist() for name in self._group_names]
            groups: list[Hashable] = list(zip(*keys, strict=True)) or [()] * batch.num_rows
            columns = {"group": self._coded("keys", groups)}
            for name in batch.schema.names[len(keys) :]:
                columns[name.removeprefix("sqlmine_")] = self._values(name, batch[name])
            self.write(kind, columns)

    def _values(self, name: str, column: pa.Array) -> list[Any]:
        if is_list(column.type):
            offsets = column.offsets.to_numpy()
            items = self._values("item", column.flatten())
            return [items[start:end] for start, end in pairwise(offsets - offsets[0])]
        if name in ("item", "sqlmine_other"):
            coded = as_text(column).dictionary_encode()
            positions = self._coded("names", coded.dictionary.to_pylist())
            return [positions[index] for index in coded.indices.to_pylist()]
        if pa.types.is_floating(column.type):
            numbers = column.to_pylist()
            digits = ".7g" if name in _RATIOS else ""
            return [
                float(format(n, digits)) if n is not None and isfinite(n) else None for n in numbers
            ]
        return column.to_pylist()

    def _coded(self, kind: str, values: list[Hashable]) -> list[int]:
        positions = self._positions[kind]
        if new := [value for value in dict.fromkeys(values) if value not in positions]:
            positions.update(zip(new, count(len(positions))))
            self._room -= self.write(kind, new) + _BYTES_PER_NAME * len(new)
        if self._room < 0:
            raise LimitError(
                "The names that the report would list do not fit in memory. "
                "Raise --memory-limit, or use sqlmine export."
            )
        return [positions[value] for value in values]
