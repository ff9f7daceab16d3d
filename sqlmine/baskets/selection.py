"""The counter of given itemsets for baskets in this process.

It renumbers the baskets so that they hold only the items in question, and runs kernels on those.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from sqlmine.baskets.counting import count_itemsets
from sqlmine.baskets.dictionary import Index
from sqlmine.baskets.fingerprints import row_fingerprint
from sqlmine.baskets.holders import selected_details, total_holders
from sqlmine.baskets.numbering import item_keys
from sqlmine.baskets.reading import RawBaskets
from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.counter import HolderTotals, Members, band_of
from sqlmine.mined import Catalog
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_numpy
from sqlmine.runtime.workspace import Workspace


def catalog_groups(keys: Iterable[pa.Array], known: Iterable[pa.Array]) -> np.ndarray:
    """For each group, given by the columns of its keys, its position among the known, or -1."""
    if not (keys := list(keys)):
        return np.zeros(1, np.int32)
    return Index(row_fingerprint(list(known))).find(row_fingerprint(keys))


def find_members(
    items: Iterable[pa.RecordBatch], groups: np.ndarray, members: Members
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers of the raw items that are members, which members they are, and their counts.

    `groups` tells the catalog's number for each raw group.
    """
    index, first = Index(item_keys(*members)), 0
    found = [(np.zeros(0, np.int64),) * 3]
    for batch in items:
        own_groups = None if members.groups is None else groups[to_numpy(batch["group"], np.int32)]
        member = index.find(item_keys(batch["item"], own_groups))
        rows = np.flatnonzero(member >= 0)
        found.append((first + rows, member[rows], to_numpy(batch["count"], np.int64)[rows]))
        first += len(batch)
    numbers, member, counts = map(np.concatenate, zip(*found, strict=True))
    return numbers, member, counts


class KernelCounter:
    """An `ItemsetCounter`. `ranked` is a table of just these members, with each rank's member."""

    def __init__(
        self,
        raw: RawBaskets | None,
        catalog: Catalog,
        members: Members,
        workspace: Workspace,
        ranked: tuple[OccurrenceTable, np.ndarray] | None = None,
    ) -> None:
        self._kept, self._catalog, self._members = raw, catalog, members
        self._workspace, self._ranked = workspace, ranked
        self._tables: dict[int, list[OccurrenceTable]] = {}  # by their number of bands

    def count(self, itemsets: pa.ListArray) -> np.ndarray:
        if not self._ranked:
            return self.count_by_band(itemsets, 1)[:, 0]
        table, members = self._ranked
        return count_itemsets([table], members, itemsets, self._workspace)[:, 0]

    def count_by_band(self, itemsets: pa.ListArray, bands: int) -> np.ndarray:
        if bands not in self._tables:
            self._tables[bands] = self._recoded(bands)
        return count_itemsets(self._tables[bands], self._ranking[1], itemsets, self._workspace)

    def holder_totals(self, itemsets: pa.ListArray) -> HolderTotals:
        ranks = np.argsort(self._ranking[1])
        return total_holders(self._details(self._ranking[0]), ranks, itemsets, self._workspace)

    def details(self) -> Iterator[pa.RecordBatch]:
        """The baskets with their customers and values, and members for items."""
        return self._details(Recoding(*self._found[:2], len(self._members.items)))

    def _details(self, recode: Recoding) -> Iterator[pa.RecordBatch]:
        return (selected_details(batch, recode) for batch in self._raw.detailed)

    def close(self) -> None:
        while self._tables:
            for table in self._tables.popitem()[1]:
                table.discard()

    @property
    def _raw(self) -> RawBaskets:
        assert self._kept, "The baskets were encoded without their rare items."
        return self._kept

    @cached_property
    def _found(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        groups = catalog_groups(self._raw.group_keys.values(), self._catalog.group_keys.values())
        return find_members(self._raw.items, groups, self._members)

    @cached_property
    def _ranking(self) -> tuple[Recoding, np.ndarray]:
        """From raw numbers to ranks, the commonest member first; and each rank's member."""
        size = len(self._members.items)
        numbers, member, counts = self._found
        by_rank = np.argsort(-np.bincount(member, counts, size), kind="stable")
        return Recoding(numbers, np.argsort(by_rank)[member], size), by_rank

    def _recoded(self, bands: int) -> list[OccurrenceTable]:
        workspace, raw, recode = self._workspace, self._raw.table, self._ranking[0]
        budget = workspace.budget()
        tables = [
            OccurrenceTable(workspace.scratch, shares.Counting.baskets.of(budget) // bands)
            for _ in range(bands)
        ]

        def divide(stretch: range) -> None:
            rows = raw.read(stretch)
            if bands == 1:
                return tables[0].append(recode(rows))
            band = band_of(np.diff(rows.offsets)).astype(np.uint8)
            ends = np.cumsum(np.bincount(band, minlength=bands))
            by_band = np.split(np.argsort(band, kind="stable"), ends[:-1])
            for table, chosen in zip(tables, by_band, strict=False):
                if len(chosen):
                    table.append(recode(rows, chosen))

        # Each band's share of a stretch must still be worth a file.
        size = min(
            (2 if bands == 1 else 16) * MIB,
            shares.Counting.stretches.of(budget) // workspace.threads,
        )
        workspace.each(divide, raw.stretches(size))
        return tables
