"""The counter of given itemsets for baskets in a database. Its steps are in sql/sam/count/."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.counter import HolderTotals, Members
from sqlmine.miners.sam.encoding import Encoded
from sqlmine.miners.sam.level import each_item
from sqlmine.miners.sam.work import Work, column
from sqlmine.runtime.arrays import from_lists

_LOOKUPS_PER_STATEMENT = 2**23


class _Bitmaps(NamedTuple):
    placed: str  # the lines that they were made from
    table: str
    blocks: np.ndarray  # by member: in how many it occurs


class SqlCounter:
    """An `ItemsetCounter`. Each member becomes a bitmap of baskets, and an itemset their AND."""

    def __init__(self, encoded: Encoded, members: Members | None, work: Work) -> None:
        self._encoded, self._members, self._work = encoded, members, work
        self._bitmaps: dict[tuple[bool, bool], _Bitmaps] = {}
        self._tables: list[str] = []

    def count(self, itemsets: pa.ListArray) -> np.ndarray:
        return self.count_by_band(itemsets, 1)[:, 0]

    def count_by_band(self, itemsets: pa.ListArray, bands: int) -> np.ndarray:
        counts = np.zeros((len(itemsets), bands), np.int64)
        for tables in self._matches(itemsets, by_band=bands > 1):
            found = self._work.download(self._work.select("count/counts", **tables))
            counts[column(found, "itemset"), column(found, "band")] = column(found, "count")
        return counts

    def holder_totals(self, itemsets: pa.ListArray) -> HolderTotals:
        work = self._work
        totals = HolderTotals(np.zeros(len(itemsets), np.int64), np.zeros(len(itemsets)))
        for tables in self._matches(itemsets, with_lines=True):
            holders = work.subquery("count/holders", **tables)
            for flag, step, into in zip(
                ("customers", "valued"), totals._fields, totals, strict=True
            ):
                if work.shared[flag]:
                    found = work.download(work.select(f"count/{step}", **tables, holders=holders))
                    into[column(found, "itemset")] = column(found, "total")
        return totals

    def holders(self, itemsets: pa.ListArray) -> Iterator[pa.RecordBatch]:
        """In order: each `itemset` with each basket that holds it, and that one's keys."""
        work = self._work
        for tables in self._matches(itemsets, with_lines=True):
            yield from work.database.stream(
                f"SELECT * FROM {work.subquery('count/holders', **tables)} AS holders "
                f"ORDER BY itemset, group_id, {work.shared['basket_order']}"
            )

    def close(self) -> None:
        self._work.drop(*self._tables)

    def _matches(
        self, itemsets: pa.ListArray, by_band: bool = False, with_lines: bool = False
    ) -> Iterator[dict[str, str]]:
        """The relations that the last steps read, for one statement's share of the itemsets."""
        if not len(itemsets):
            return
        if (kind := (by_band, with_lines)) not in self._bitmaps:
            self._bitmaps[kind] = self._make_bitmaps(*kind)
        work, bitmaps = self._work, self._bitmaps[kind]
        offsets, members = from_lists(itemsets)
        members = members[offsets[0] : offsets[-1]]
        offsets, sizes = offsets - offsets[0], np.diff(offsets)
        rarest = np.minimum.reduceat(bitmaps.blocks[members] << 32 | members, offsets[:-1])
        statements = np.cumsum(sizes * ((rarest >> 32) + 8)) // _LOOKUPS_PER_STATEMENT
        for first, end in pairwise([0, *(np.flatnonzero(np.diff(statements)) + 1), len(sizes)]):
            owners = np.repeat(np.arange(first, end, dtype=np.int32), sizes[first:end])
            wanted = work.upload(
                "wanted",
                itemset=owners,
                size=sizes[owners],
                rarest=rarest[owners].astype(np.int32),
                member=members[offsets[first] : offsets[end]],
            )
            yield {
                "matches": work.subquery("count/matches", wanted=wanted, bitmaps=bitmaps.table),
                "wanted": wanted,
                "placed": bitmaps.placed,
                "baskets": self._encoded.baskets,
            }
            work.drop(wanted)

    def _make_bitmaps(self, by_band: bool, with_lines: bool) -> _Bitmaps:
        work, encoded = self._work, self._encoded
        members = self._members or Members(encoded.catalog.items, encoded.catalog.group)
        numbers = np.arange(len(members.items), dtype=np.int32)
        if self._members or with_lines:
            groups = {} if members.groups is None else {"group_id": members.groups}
            named = work.upload("members", member=numbers, item=members.items, **groups)
            lines = work.subquery(
                "count/lines",
                numbered=encoded.rows,
                members=named,
                by_group=bool(groups),
                with_lines=with_lines,
            )
        else:
            named = work.upload(
                "codes", member=numbers, prefix=encoded.catalog.group, item=encoded.ranks
            )
            cells = each_item(work, encoded.databases)
            lines = work.subquery("count/cell_lines", cells=cells, codes=named)
        placed = work.subquery(
            "count/placed",
            lines=lines,
            by_band=by_band,
            baskets=encoded.baskets,
            bands=encoded.bands,
        )
        placed = work.store("placed", placed) if with_lines else placed
        table = work.create("count/bitmaps", placed=placed)
        self._tables += [named, placed, table]
        found = work.download(f"SELECT member, count(*) AS blocks FROM {table} GROUP BY member")
        blocks = np.zeros(len(numbers), np.int64)
        blocks[column(found, "member")] = column(found, "blocks")
        return _Bitmaps(placed, table, blocks)
