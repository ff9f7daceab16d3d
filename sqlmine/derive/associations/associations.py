"""Associations: the itemsets that occur more often than basket sizes and their parts explain.

An itemset's evidence is the lowest over its splits, so any one split bounds it from above. The
splits are therefore tried in rounds, and what fails one round is not counted for the next.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import combinations

import numpy as np
import pyarrow as pa

from sqlmine.derive.associations.band_counts import BandCounts
from sqlmine.derive.associations.evidence import BandRows, required_evidence, weigh_split
from sqlmine.derive.associations.holders import with_holder_totals
from sqlmine.derive.associations.itemsets import Tested, untested
from sqlmine.derive.associations.part_of import with_part_of
from sqlmine.mined import Catalog, Miner
from sqlmine.runtime import shares
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

_ROUNDS = 3
_TESTED_AT_ONCE = 2**16


def find_associations(itemsets: Spool, miner: Miner, workspace: Workspace) -> Spool:
    """Batches of `codes`, `itemset_id`, `count`, `expected`, `evidence`, `customers`, `value` and
    `part_of`."""
    workspace.phase("testing associations", itemsets.rows)
    prepare_kernels(workspace.progress)
    catalog, budget = miner.catalog, workspace.budget()
    required = required_evidence(catalog)
    passed, kept = (
        Spool(pa.schema([]), workspace.scratch, shares.Deriving.candidates.of(budget))
        for _ in range(2)
    )
    with closing(miner.counter()) as counter:
        parts = BandCounts(
            counter, len(catalog.count), catalog.bands, shares.Deriving.counts.of(budget)
        )
        for wave in untested(itemsets, 2, shares.Deriving.wave.of(budget)):
            tested = sum(len(each.count) for each in wave)
            for round_ in range(_ROUNDS):
                _try_splits(wave, round_, parts, catalog)
                wave = [each.where(each.evidence >= required[each.size]) for each in wave]
            for each in wave:
                passed.append(each.batch())
            workspace.progress.advance(tested)
        del parts
        for batch in with_holder_totals(passed, required, counter, workspace):
            kept.append(batch)
    return with_part_of(kept, len(catalog.count), workspace)


def _splits(size: int, round_: int) -> list[tuple[list[int], list[int]]]:
    """The columns of both parts, where the rarest item comes first.

    First the rarest item stands alone, since many itemsets share the rest. Then each other item
    does, and then come the splits with two or more items on both sides.
    """
    rests = (rest for others in range(size - 1) for rest in combinations(range(1, size), others))
    splits = [([0, *rest], [at for at in range(1, size) if at not in rest]) for rest in rests]
    rounds = (0 if len(one) == 1 else 1 if len(other) == 1 else 2 for one, other in splits)
    return [split for split, its in zip(splits, rounds, strict=True) if its == round_]


def _try_splits(wave: list[Tested], round_: int, parts: BandCounts, catalog: Catalog) -> None:
    waiting: list[tuple[Tested, np.ndarray, np.ndarray]] = []

    def weigh() -> None:
        table = parts.table()
        for tested, one, other in waiting:
            baskets = BandRows(catalog.baskets_by_band, catalog.group[tested.codes[:, 0]])
            sides = BandRows(table, one), BandRows(table, other)
            weigh_split(
                tested.count, tested.size, *sides, baskets, tested.expected, tested.evidence
            )
        waiting.clear()

    listed = 0
    for tested, one, other in _parts(
        wave, round_, min(_TESTED_AT_ONCE, parts.capacity // 8), catalog
    ):
        if parts.room < 2 * len(one):
            weigh()
            parts.forget()
        elif (listed := listed + len(one)) > 8 * parts.capacity:  # what waits takes memory too
            weigh()
            listed = 0
        waiting.append((tested, parts.rows_for(one), parts.rows_for(other)))
    weigh()


def _parts(
    wave: list[Tested], round_: int, at_once: int, catalog: Catalog
) -> Iterator[tuple[Tested, np.ndarray, np.ndarray]]:
    """Views of some itemsets, each with the two parts of one of this round's splits."""
    for whole in wave:
        splits = _splits(whole.size, round_)
        for start in range(0, len(whole.count) if splits else 0, at_once):
            tested = whole.where(slice(start, start + at_once))
            by_rarity = np.argsort(catalog.count[tested.codes], axis=1, kind="stable")
            codes = np.take_along_axis(tested.codes, by_rarity, axis=1)
            yield from ((tested, codes[:, one], codes[:, other]) for one, other in splits)
