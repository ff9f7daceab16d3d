"""One level of the search: prefixes of one size, with their conditional databases."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from sqlmine.miners.sam.work import Work, where

MASK_BITS = 63  # of a bigint, without its sign
_LANES = [0xFF << shift & (2**MASK_BITS - 1) for shift in range(0, MASK_BITS, 8)]


@dataclass
class Level:
    """The names of its tables.

    In the list form, `databases` has a row for each basket: its rare items as a list, and its
    common ones as a mask. In the mask form it has a row for each suffix, which is one mask.
    """

    in_lists: bool
    size: int
    prefixes: str
    databases: str
    bits: int = 0  # mask form: the bits that its masks may have
    inherited: str | None = None  # list form: (prefix, item), what a parent leaves its children
    masks: str | None = None  # list form: the common items of `databases`, merged
    insertable: str | None = None  # with penalties: (prefix, item, penalty)
    known_counts: str | None = None  # a root's, if encoding has made them
    extensions: str = ""
    branches: str = ""

    def count(self, work: Work) -> None:
        """Find each prefix's frequent extensions."""
        work.drop(self.masks, self.extensions)
        if self.in_lists:
            masks = work.subquery("lists/masks", databases=self.databases)
            if not self.known_counts:
                masks = work.by_prefix(masks, self.prefixes, self.databases)
            self.masks = work.store("masks", masks)
        counts = self.known_counts or self._counts(work)
        self.extensions = work.create("extensions", counts=counts, **vars(self))
        self.branch(work)

    def branch(self, work: Work) -> None:
        work.drop(self.branches)
        self.branches = work.create("branches", **vars(self))

    def lookahead_prune(self, work: Work) -> str | None:
        """Where a prefix is frequent with all items ahead of it, go straight to that itemset.

        Returns the new table of databases, if one was needed.
        """
        if self.in_lists:
            cells = each_item(work, self.databases)
            rows = work.create("condense/complete_baskets", cells=cells, **vars(self))
        else:
            rows = work.create("condense/complete_rows", **vars(self))
        complete = work.create("condense/complete", rows=rows, prefixes=self.prefixes)
        pruned = None
        if work.has_rows(complete):
            pruned = work.create(
                "condense/lookahead_prune", rows=rows, complete=complete, **vars(self)
            )
            self.databases, self.known_counts = pruned, None
            work.database.execute(
                f"UPDATE {self.prefixes} AS prefixes SET count = complete.count"
                f" FROM {complete} AS complete WHERE complete.prefix = prefixes.prefix"
            )
            self.count(work)
        work.drop(rows, complete)
        return pruned

    def _counts(self, work: Work) -> str:
        """A subquery of each item's count under each prefix."""
        step = "approximate/count" if self.insertable else "count"
        count = partial(work.subquery, step, rows=self.masks or self.databases, **vars(self))
        if not self.masks:
            cells = each_bit(work, self.databases, "items", self.bits)
            return count(cells=cells, row_count="count(*)")
        if self.insertable:
            return count(cells=each_item(work, self.databases, self.masks), row_count="sum(copies)")
        # Where every basket weighs 1, one sum serves for both.
        row_count = "sum(copies)" if work.shared["weighted"] else "sum(weight)"
        in_lists = each_item(work, self.databases, self.masks, common=False)
        in_masks = each_item(work, where(self.databases, "false"), self.masks)
        rare, common = (count(cells=cells, row_count=row_count) for cells in (in_lists, in_masks))
        return f"({work.by_prefix(rare, self.prefixes, self.databases)} UNION ALL {common})"


def each_item(work: Work, databases: str, masks: str | None = None, *, common: bool = True) -> str:
    """A subquery of the cells of list-form databases. Counting may take their merged `masks`."""
    bits = each_bit(work, masks or databases, "common") if common else ""
    return work.subquery("lists/cells", databases=databases, bits=bits, merged=bool(masks))


def each_bit(work: Work, rows: str, mask: str, bits: int = -1) -> str:
    """A subquery with each row once for each bit of its `mask`, which has only these `bits`."""
    if "bytes" not in work.shared:
        every = (np.arange(256) << np.arange(0, MASK_BITS, 8)[:, None]).ravel()
        byte, place = np.nonzero(
            (every[:, None] >> np.arange(MASK_BITS) & 1) * (every > 0)[:, None]
        )
        columns = {"byte": every[byte], "item": 1 << place, "place": place.astype(np.int32)}
        work.shared["bytes"] = work.upload("bytes", **columns)
    lanes = [lane for lane in _LANES if lane & bits] or _LANES[:1]
    return work.subquery("bits", masked=rows, mask=mask, lanes=f"CAST(ARRAY{lanes} AS bigint[])")
