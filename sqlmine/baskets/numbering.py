"""Numbers for a source's items, in bounded memory however many there are."""

import threading
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sqlmine.baskets.dictionary import BYTES_PER_ENTRY, Dictionary
from sqlmine.baskets.fingerprints import Fingerprints, combine, fingerprint
from sqlmine.baskets.grouping import NO_ITEM
from sqlmine.errors import LimitError
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

_LATE_SHARES = 32
_MOST_ITEMS = 2**31 - 1


class ItemNumbers:
    """Numbers each item of each group. `known` lists them in the order of their numbers.

    Once the dictionary is full, the records of new items are set aside, divided by item.
    Each share is numbered later with an empty dictionary.
    """

    def __init__(self, item_type: pa.DataType, workspace: Workspace, budget: int) -> None:
        schema = pa.schema([("item", item_type), ("group", pa.int32())])
        self.known = Spool(schema, workspace.scratch, shares.Reading.item_names.of(budget))
        self._workspace = workspace
        self._capacity = max(shares.Reading.item_dictionary.of(budget) // BYTES_PER_ENTRY, 4)
        self._lock = threading.Lock()
        self._start_afresh(depth=0)

    def number(self, items: pa.Array, groups: np.ndarray | None, absent: np.ndarray) -> np.ndarray:
        """Each item's number, NO_ITEM where `absent`, and NO_ROOM for those to `set_aside`."""
        if absent.any():
            numbers, present = np.full(len(items), NO_ITEM, np.int32), ~absent
            groups = None if groups is None else groups[present]
            numbers[present] = self.number(items.filter(to_arrow(present)), groups, absent[:0])
            return numbers
        keys = item_keys(items, groups)
        with self._lock:
            numbers, firsts = self._dictionary.encode(keys)
            if len(firsts):
                new_groups = np.zeros_like(firsts) if groups is None else groups[firsts]
                new = [decoded(items.take(to_arrow(firsts))), to_arrow(new_groups)]
                self.known.append(pa.record_batch(new, schema=self.known.schema))
        if self.known.rows > _MOST_ITEMS:
            raise LimitError(f"There are over {_MOST_ITEMS:,} different items. Check --item.")
        if self._first_number:
            numbers[numbers >= 0] += self._first_number
        return numbers

    def set_aside(self, items: pa.Array, records: np.ndarray) -> None:
        low = combine([*item_keys(items, groups_of(records)), np.full(len(items), self._depth)]).low
        shares = (low % _LATE_SHARES).astype(np.uint8)
        for share, spool in enumerate(self._late):
            rows = np.flatnonzero(shares == share)
            packed = pa.Array.from_buffers(
                pa.binary(records.itemsize),
                len(rows),
                [None, pa.py_buffer(records[rows].tobytes())],
            )
            columns = {"item": decoded(items.take(to_arrow(rows))), "record": packed}
            spool.append(pa.record_batch(columns))
        self._dtype = records.dtype

    def late_shares(self) -> Iterator[Iterator[tuple[pa.Array, np.ndarray]]]:
        """The items and records set aside. Finish with one share before asking for the next."""
        depth, late = self._depth, self._late
        for spool in late:
            if len(spool):
                self._start_afresh(depth + 1)
                yield (
                    (batch["item"], to_numpy(batch["record"], np.uint8).copy().view(self._dtype))
                    for batch in spool
                )
                spool.clear()
                yield from self.late_shares()

    def _start_afresh(self, depth: int) -> None:
        self._depth = depth
        self._dictionary = Dictionary(self._capacity)
        self._first_number = self.known.rows
        self._late = [Spool(pa.schema([]), self._workspace.scratch, 0) for _ in range(_LATE_SHARES)]


def groups_of(records: np.ndarray) -> np.ndarray | None:
    return records["group"] if "group" in (records.dtype.names or ()) else None


def item_keys(items: pa.Array, groups: np.ndarray | None) -> Fingerprints:
    """The fingerprints of items, or of items within their groups."""
    keys = fingerprint(items)
    return keys if groups is None else combine([*keys, groups])
