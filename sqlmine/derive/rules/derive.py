"""Rules by growing consequents, one item a round.

Moving an item from the antecedent to the consequent never raises the confidence, so only confident
rules are grown. The other filters have no such order, and apply to what is reported.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.baskets.reading import among
from sqlmine.counter import ItemsetCounter
from sqlmine.derive.rules.candidates import ANTECEDENT, CONSEQUENT, RuleCandidates
from sqlmine.derive.rules.fisher import FisherTest
from sqlmine.derive.rules.limits import CappedSpool, Limit, refuse_explosion
from sqlmine.derive.rules.ratios import at_least
from sqlmine.derive.rules.redundancy import RedundancyCheck
from sqlmine.derive.rules.subsets import SubsetCounts, SubsetRequest
from sqlmine.mined import CODES, RULES, Catalog, Sink
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_arrow, to_lists
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

_SEEDS = pa.schema(
    {"antecedent": CODES, "consequent": CODES, "count": pa.int64(), "last_moved": pa.int32()}
)
# So that a p-value of exactly 1/20, computed in floats, passes --max-p-value 0.05.
_P_VALUE_TOLERANCE = 1e-12
_BATCHES_CHECKED_TOGETHER = 8


def derive_rules(
    itemsets: Spool,
    catalog: Catalog,
    counter: ItemsetCounter,
    workspace: Workspace,
    antecedents: pa.Array | None = None,
    consequents: pa.Array | None = None,
) -> Spool:
    """Every rule that splits one of `itemsets` and passes the options, as `RULES` batches.

    `antecedents` and `consequents` hold the items that those options name, in the source's type.
    """
    options = workspace.options
    workspace.phase("rules", itemsets.rows)
    prepare_kernels(workspace.progress)
    may_stay, movable = (
        np.ones(len(catalog.items), np.bool_) if named is None else among(catalog.items, named)
        for named in (antecedents, consequents)
    )
    if options.max_consequent_size > 1:
        refuse_explosion(itemsets, may_stay, movable, catalog, counter, options)
    counts = SubsetCounts(itemsets, catalog, counter, workspace)
    search = _Search(counts, may_stay, movable, catalog, workspace)
    rules = CappedSpool(
        RULES, Limit(catalog, options, candidates=False), workspace, share=shares.Deriving.found
    )
    batches = range(len(itemsets))
    if not options.non_redundant:
        search.run(_AsSeeds(itemsets, batches), rules.append)
        return rules
    # Rules take room while they wait for the check, so make few at a time where that is free.
    stride = _BATCHES_CHECKED_TOGETHER if counts.at_hand else len(batches) + 1
    for start in batches[::stride]:
        check = RedundancyCheck(counts, catalog, workspace)
        search.run(_AsSeeds(itemsets, batches[start : start + stride]), check.append)
        for survivors in check.survivors():
            rules.append(survivors)
    return rules


@dataclass(frozen=True)
class _AsSeeds:
    """Batches of itemsets as rules that conclude nothing yet."""

    itemsets: Spool
    positions: range

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for position in self.positions:
            batch = self.itemsets[position]
            nothing = to_lists(np.zeros(len(batch) + 1, np.int32), np.zeros(0, np.int32))
            last_moved = to_arrow(np.full(len(batch), -1, np.int32))
            yield pa.record_batch(
                [batch["codes"], nothing, batch["count"], last_moved], schema=_SEEDS
            )


class _Search:
    def __init__(
        self,
        counts: SubsetCounts,
        may_stay: np.ndarray,
        movable: np.ndarray,
        catalog: Catalog,
        workspace: Workspace,
    ) -> None:
        self._catalog, self._must_move, self._movable = catalog, ~may_stay, movable
        self._workspace, self._options = workspace, workspace.options
        self._fisher = FisherTest(int(catalog.baskets.max(initial=0)))
        self._counts = counts

    def run(self, itemsets: _AsSeeds, sink: Sink) -> None:
        size, seeds = 1, self._grow(itemsets, 1, sink)
        while seeds.rows:
            size += 1
            grown, seeds = seeds, self._grow(seeds, size, sink)
            grown.clear()

    def _grow(self, seeds: Iterable[pa.RecordBatch], size: int, sink: Sink) -> Spool:
        """Report the rules with consequents of this size. Gives the seeds of the next round."""
        next_seeds = CappedSpool.for_candidates(_SEEDS, self._catalog, self._workspace)

        def judge(
            batch: pa.RecordBatch, candidates: RuleCandidates, counts: list[np.ndarray]
        ) -> None:
            count = candidates.column(batch, "count")
            confident = at_least([count], [counts[0]], self._options.min_confidence or 0)
            moves_needed = candidates.marked_in_antecedent(self._must_move)
            for piece in candidates.pieces(np.flatnonzero(confident & (moves_needed == 0))):
                self._workspace.check()
                chosen = candidates.select(piece)
                consequent = counts[1][piece] if size > 1 else self._catalog.count.take(chosen.item)
                self._report(chosen, [count[piece], counts[0][piece], consequent], sink)
            if moves_left := self._options.max_consequent_size - size:
                hopeful = confident & (moves_needed <= moves_left)
                for piece in candidates.pieces(np.flatnonzero(hopeful)):
                    chosen = candidates.select(piece)
                    next_seeds.append(_batch(_SEEDS, chosen, [count[piece], chosen.item]))
            if size == 1:
                self._workspace.progress.advance(len(batch))

        sides = (ANTECEDENT, CONSEQUENT) if size > 1 else (ANTECEDENT,)
        self._counts.answer(SubsetRequest(seeds, self._movable, sides), judge)
        return next_seeds

    def _report(self, candidates: RuleCandidates, columns: list[np.ndarray], sink: Sink) -> None:
        """Pass on the confident rules that the lift and the p-value let through."""
        count, antecedent, consequent = columns
        baskets = self._catalog.baskets.take(self._catalog.group.take(candidates.item))
        if self._options.min_lift:
            kept = at_least([count, baskets], [antecedent, consequent], self._options.min_lift)
            candidates, columns, baskets = (
                candidates.select(kept),
                [c[kept] for c in columns],
                baskets[kept],
            )
        p_values = self._fisher.p_values(columns[0], columns[1], columns[2], baskets)
        if self._options.max_p_value is not None:
            highest = float(self._options.max_p_value)
            kept = p_values <= highest * (1 + _P_VALUE_TOLERANCE)
            candidates, columns = candidates.select(kept), [c[kept] for c in columns]
            p_values = np.minimum(p_values[kept], highest)
        sink(_batch(RULES, candidates, [*columns, p_values]))


def _batch(
    schema: pa.Schema, candidates: RuleCandidates, numbers: list[np.ndarray]
) -> pa.RecordBatch:
    sides = [candidates.lists(ANTECEDENT), candidates.lists(CONSEQUENT)]
    return pa.record_batch(sides + [to_arrow(column) for column in numbers], schema=schema)
