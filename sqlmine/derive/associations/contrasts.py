"""Contrasts: the itemsets that set their group apart from all other baskets.

It is the test of associations with one split, into "holds the itemset" and "is of the group".
"""

from contextlib import closing

import numpy as np
import pyarrow as pa

from sqlmine.baskets.dictionary import Dictionary
from sqlmine.baskets.fingerprints import fingerprint
from sqlmine.counter import Members
from sqlmine.derive.associations.band_counts import BandCounts
from sqlmine.derive.associations.evidence import BandRows, required_evidence, weigh_split
from sqlmine.derive.associations.holders import with_holder_totals
from sqlmine.derive.associations.itemsets import Tested, untested
from sqlmine.mined import Miner
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace


def find_contrasts(itemsets: Spool, miner: Miner, workspace: Workspace) -> Spool:
    """Batches of `codes`, `itemset_id`, `count`, `other_count`, `expected`, `evidence` and
    `customers`."""
    workspace.phase("testing contrasts", itemsets.rows)
    prepare_kernels(workspace.progress)
    catalog, budget = miner.catalog, workspace.budget()
    required, everywhere = required_evidence(catalog), catalog.baskets_by_band.sum(0, keepdims=True)
    passed, kept = (
        Spool(pa.schema([]), workspace.scratch, shares.Deriving.candidates.of(budget))
        for _ in range(2)
    )
    # An item has a code in each group, and is one member in the whole source.
    member_of, firsts = Dictionary(len(catalog.items) + 1).encode(fingerprint(catalog.items))
    waiting: list[tuple[Tested, np.ndarray]] = []

    def weigh(table: np.ndarray) -> None:
        for tested, rows in waiting:
            group = BandRows(catalog.baskets_by_band, catalog.group[tested.codes[:, 0]])
            sides = BandRows(table, rows), group, BandRows(everywhere, np.zeros_like(rows))
            weigh_split(tested.count, tested.size, *sides, tested.expected, tested.evidence)
            chosen = tested.evidence >= required[tested.size]
            elsewhere = table[rows[chosen]].sum(axis=1) - tested.count[chosen]
            passed.append(
                tested.where(chosen).batch().append_column("other_count", to_arrow(elsewhere))
            )
            workspace.progress.advance(len(rows))
        waiting.clear()

    with closing(miner.counter(Members(catalog.items.take(to_arrow(firsts)), None))) as counter:
        counts = BandCounts(counter, len(firsts), catalog.bands, shares.Deriving.counts.of(budget))
        at_once = counts.capacity // 4
        for wave in untested(itemsets, 1, shares.Deriving.wave.of(budget)):
            for whole in wave:
                for start in range(0, len(whole.count), at_once):
                    if counts.room < at_once:
                        weigh(counts.table())
                        counts.forget()
                    tested = whole.where(slice(start, start + at_once))
                    waiting.append((tested, counts.rows_for(member_of[tested.codes])))
            weigh(counts.table())
        del counts
    with closing(miner.counter()) as counter:
        for batch in with_holder_totals(passed, required, counter, workspace):
            kept.append(batch)
    return kept
