"""One level of the search: prefixes of one size, with their conditional databases."""

from dataclasses import dataclass

import numpy as np

from sqlmine.miners.sam.work import Work

MASK_BITS = 63  # of a bigint, without its sign
_LANES = [0xFF << shift & (2**MASK_BITS - 1) for shift in range(0, MASK_BITS, 8)]


@dataclass
class Level:
    """The names of its tables.

    In the list form, `databases` has a row for each item of each basket. In the mask form it has
    a row for each suffix, whose items are the bits of a mask.
    """

    in_lists: bool
    size: int
    prefixes: str
    databases: str
    bits: int = 0  # as masks: the bits that its masks may have
    holders: str | None = (
        None  # in lists, with penalties: every basket, even if it has no cell left
    )
    insertable: str | None = None  # with penalties: (prefix, item, penalty)
    extensions: str = ""
    branches: str = ""

    def count(self, work: Work) -> None:
        """Find each prefix's frequent extensions."""
        cells = (
            self.databases if self.in_lists else each_bit(work, self.databases, "items", self.bits)
        )
        counts = work.subquery(
            "approximate/count" if self.insertable else "count",
            cells=cells,
            rows=self.holders or self.databases,
            insertable=self.insertable,
        )
        work.drop(self.extensions)
        self.extensions = work.create("extensions", counts=counts, prefixes=self.prefixes)
        self.branch(work)

    def branch(self, work: Work) -> None:
        work.drop(self.branches)
        self.branches = work.create("branches", **vars(self))

    def lookahead_prune(self, work: Work) -> str | None:
        """Where a prefix is frequent with all items ahead of it, go straight to that itemset.

        Returns the new table of databases, if one was needed.
        """
        step = "condense/complete_baskets" if self.in_lists else "condense/complete_rows"
        rows = work.create(step, **vars(self))
        complete = work.create("condense/complete", rows=rows, prefixes=self.prefixes)
        pruned = None
        if work.has_rows(complete):
            pruned = work.create(
                "condense/lookahead_prune", rows=rows, complete=complete, **vars(self)
            )
            self.databases = pruned
            work.database.execute(
                f"UPDATE {self.prefixes} AS prefixes SET count = complete.count"
                f" FROM {complete} AS complete WHERE complete.prefix = prefixes.prefix"
            )
            self.count(work)
        work.drop(rows, complete)
        return pruned


def each_bit(work: Work, rows: str, mask: str, bits: int) -> str:
    """A subquery with each row once for each bit of its `mask`, which has only these `bits`."""
    if "bytes" not in work.shared:
        every = (np.arange(256) << np.arange(0, MASK_BITS, 8)[:, None]).ravel()
        byte, place = np.nonzero(
            (every[:, None] >> np.arange(MASK_BITS) & 1) * (every > 0)[:, None]
        )
        work.shared["bytes"] = work.upload("bytes", byte=every[byte], item=1 << place)
    lanes = [lane for lane in _LANES if lane & bits] or _LANES[:1]
    return work.subquery("bits", masked=rows, mask=mask, lanes=f"CAST(ARRAY{lanes} AS bigint[])")
