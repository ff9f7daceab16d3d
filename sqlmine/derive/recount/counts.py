"""Exact counts of sets of earlier items, frequent or not.

The miner counts those whose items are all frequent. It has dropped the other, faded, items, so
sets with one of them are counted in the copy of the source.
"""

import copy
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from sqlmine.counting import count_itemsets
from sqlmine.derive.recount.copy import Copy
from sqlmine.derive.recount.vanished import Lists, Numbering, group_table, unpacked
from sqlmine.mined import CODES, Catalog, Miner
from sqlmine.runtime.arrays import to_arrow, to_lists, to_numpy
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Query, Source

SETS = pa.schema([("numbers", CODES), ("group_id", pa.int32())])  # -1 for a group that has gone

_LINES = pa.schema(dict.fromkeys(["basket_0", "item", "weight"], pa.int64()))
_BYTES_PER_MEMBER = 512  # while it is being counted, with room left for the database
_FADED = -1


def count_sets(
    sets: Spool, number: Numbering, miner: Miner, source: Copy, workspace: Workspace
) -> Iterator[np.ndarray]:
    """For each batch of SETS, their counts."""
    members = _Members(number, miner.catalog)
    counted = Spool(pa.schema([]), workspace.scratch, workspace.budget() // 32)
    wanted = np.zeros(0, np.int64)
    for batch in sets:
        offsets, keys = members.keys(batch)
        frequent = np.minimum.reduceat(members.codes(keys), offsets[:-1]) != _FADED
        faded = to_arrow(~frequent & (to_numpy(batch["group_id"], np.int32) >= 0))
        counts = np.zeros(len(batch), np.int64)
        if frequent.any():
            [counts[frequent]] = miner.count([members.coded(batch.filter(to_arrow(frequent)))])
        counted.append(pa.record_batch({"count": to_arrow(counts), "faded": faded}))
        wanted = np.union1d(wanted, members.keys(batch.filter(faded))[1])
    if not len(wanted):
        yield from (to_numpy(known["count"], np.int64) for known in counted)
        return
    with source.rows() as rows:
        lines = _faded_lines(rows, source.source, members.table(wanted))
        for batch, known in zip(sets, counted, strict=True):
            counts = to_numpy(known["count"], np.int64).copy()
            lists = members.keys(batch.filter(known["faded"]))
            counts[to_numpy(known["faded"], np.bool_)] = _count_in(lines, lists, workspace)
            yield counts


class _Members:
    """An item within a group has a key, made of the group's id and the item's number."""

    def __init__(self, number: Numbering, catalog: Catalog) -> None:
        self._items, self._catalog = number.items, catalog
        keys = catalog.group.astype(np.int64) << 32 | number(catalog.items)
        order = np.argsort(keys)
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._codes = np.append(order, _FADED).astype(np.int32)

    def keys(self, sets: pa.RecordBatch) -> Lists:
        if not len(sets):
            return np.zeros(1, np.int32), np.zeros(0, np.int64)
        offsets, numbers = unpacked(sets["numbers"])
        groups = np.repeat(to_numpy(sets["group_id"], np.int32), np.diff(offsets))
        return offsets, groups.astype(np.int64) << 32 | numbers

    def codes(self, keys: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._codes[places], _FADED)

    def coded(self, sets: pa.RecordBatch) -> pa.ListArray:
        """As ascending codes."""
        offsets, keys = self.keys(sets)
        rows = np.repeat(np.arange(len(sets)), np.diff(offsets))
        return to_lists(offsets, np.sort(rows << 32 | self.codes(keys)).astype(np.int32))

    def table(self, keys: np.ndarray) -> pa.Table:
        columns = {
            "member": to_arrow(keys),
            "item": self._items.take(to_arrow(keys.astype(np.int32))),
            "faded": to_arrow(self.codes(keys) == _FADED),
        }
        return pa.table(columns | group_table(self._catalog, keys >> 32))


def _count_in(lines: Source, sets: Lists, workspace: Workspace) -> np.ndarray:
    unseen = copy.copy(workspace)  # counting has phases of its own
    unseen.progress, unseen.phase_seconds = Progress(), {}
    offsets, keys = sets
    cuts = np.searchsorted(offsets, range(0, len(keys), workspace.budget() // _BYTES_PER_MEMBER))
    counts = [np.zeros(0, np.int64)]
    for start, end in pairwise(np.union1d(cuts, [len(offsets) - 1])):
        some = pa.table({"items": to_lists(offsets[start : end + 1], keys)})
        with count_itemsets(lines, some, unseen) as rows:
            counts += [to_numpy(batch["count"], np.int64) for batch in rows]
    return np.concatenate(counts)


def _faded_lines(rows: Query, source: Source, members: pa.Table) -> Source:
    database = rows.database
    database.upload("sqlmine_members", members)
    same_group = (
        database.sql("changes/same_group", position=at, type=database.type_name(kind))
        for at, kind in enumerate(members.schema.types[4:])
    )
    database.execute(
        database.sql(
            "changes/faded_lines",
            source=rows.sql,
            groups="".join(f"{name}, " for name in source.group_columns),
            keys=", ".join(source.basket_columns or ["basket_0"]),
            item="unnest(item)" if source.has_lists else "item",
            item_type=database.type_name(source.item_type),
            weight="weight" if "weight" in source.schema.names else "1",
            same_group=" ".join(same_group),
        )
    )
    query = Query(database, "SELECT * FROM sqlmine_faded_lines", {})
    return Source(None, "", _LINES, (), ("basket",), lambda: database.stream(query.sql), query)
