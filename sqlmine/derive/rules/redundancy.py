"""--non-redundant: drop a rule if a smaller, non-empty part of its antecedent is as confident.

Most redundant rules fall as soon as any one item is left out, so a sieve tries just two items of
each long antecedent. Each round then takes one more item out of the antecedents that still stand.
"""

import threading
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sqlmine.derive.rules.candidates import ANTECEDENT, REMAINDER, RuleCandidates
from sqlmine.derive.rules.limits import CappedSpool
from sqlmine.derive.rules.ratios import at_least
from sqlmine.derive.rules.subsets import SubsetCounts, SubsetRequest, Use
from sqlmine.mined import RULES, Catalog
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_arrow, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

# A trial is a rule, under its number and with its own counts, with a part of its antecedent.
_TRIALS = RULES.append(pa.field("rule", pa.int64())).append(pa.field("last_moved", pa.int32()))
_RULE_COLUMNS = ("rule", "count", "antecedent_count")
_SIEVED_ITEMS = 2


class RedundancyCheck:
    """Any thread may `append` rules; `survivors` then gives those that are not redundant."""

    def __init__(self, counts: SubsetCounts, catalog: Catalog, workspace: Workspace) -> None:
        self._counts, self._catalog, self._workspace = counts, catalog, workspace
        self._rules = Spool(
            _TRIALS, workspace.scratch, shares.Deriving.candidates.of(workspace.budget())
        )
        self._numbered = 0
        self._redundant = np.zeros(0, np.uint8)  # a bit for each rule
        self._lock = threading.Lock()

    def append(self, rules: pa.RecordBatch) -> None:
        with self._lock:
            numbers = np.arange(self._numbered, self._numbered + len(rules))
            self._numbered += len(rules)
        offsets, codes = from_lists(rules["antecedent"])
        sieved = np.where(np.diff(offsets) > 2 * _SIEVED_ITEMS, _SIEVED_ITEMS, 0)
        columns = [to_arrow(numbers), to_arrow(codes[offsets[1:] - 1 - sieved])]
        self._rules.append(pa.record_batch(rules.columns + columns, schema=_TRIALS))

    def survivors(self) -> Iterator[pa.RecordBatch]:
        self._redundant = np.zeros(self._numbered // 8 + 1, np.uint8)
        sieved = self._sieve()
        trials = self._try_smaller(sieved)
        while trials.rows:
            tried, trials = trials, self._try_smaller(trials)
            tried.clear()
        for rules in sieved:
            yield self._standing(rules).select(RULES.names)
        sieved.clear()

    def _sieve(self) -> Spool:
        """The rules that stand without either of their last items, ready for the full rounds."""
        sieved = Spool(
            _TRIALS,
            self._workspace.scratch,
            shares.Deriving.candidates.of(self._workspace.budget()),
        )

        def judge(
            batch: pa.RecordBatch, candidates: RuleCandidates, counts: list[np.ndarray]
        ) -> None:
            self._strike_implied(batch, candidates, counts)
            *columns, last_moved = self._standing(batch).columns
            nothing_moved = to_arrow(np.full(len(last_moved), -1, np.int32))
            sieved.append(pa.record_batch([*columns, nothing_moved], schema=_TRIALS))

        self._ask(self._rules, judge)
        self._rules.clear()
        return sieved

    def _try_smaller(self, trials: Spool) -> Spool:
        """Try these antecedents less one item. Gives those whose own parts are worth trying."""
        open_trials = CappedSpool.for_candidates(_TRIALS, self._catalog, self._workspace)

        def judge(
            batch: pa.RecordBatch, candidates: RuleCandidates, counts: list[np.ndarray]
        ) -> None:
            self._strike_implied(batch, candidates, counts)
            part, joint = counts
            rule, count, antecedent = (candidates.column(batch, name) for name in _RULE_COLUMNS)
            # A still smaller part keeps the baskets in which this one fails, and at best gains all
            # that hold the consequent.
            best = candidates.column(batch, "consequent_count")
            hopeful = at_least([best, antecedent], [best + (part - joint), count], 1)
            hopeful &= self._stands(rule) & (candidates.sizes(ANTECEDENT) > 1)
            for piece in candidates.pieces(np.flatnonzero(hopeful)):
                chosen = candidates.select(piece)
                kept = batch.drop_columns(["antecedent", "last_moved"]).take(to_arrow(chosen.row))
                columns = [chosen.lists(ANTECEDENT), *kept.columns, to_arrow(chosen.item)]
                open_trials.append(pa.record_batch(columns, schema=_TRIALS))

        self._ask(trials, judge)
        return open_trials

    def _ask(self, trials: Spool, judge: Use) -> None:
        every_code = np.ones(len(self._catalog.count), np.bool_)
        self._counts.answer(SubsetRequest(trials, every_code, (ANTECEDENT, REMAINDER)), judge)

    def _strike_implied(
        self, batch: pa.RecordBatch, candidates: RuleCandidates, counts: list[np.ndarray]
    ) -> None:
        part, joint = counts
        rule, count, antecedent = (candidates.column(batch, name) for name in _RULE_COLUMNS)
        rules = rule[at_least([joint, antecedent], [part, count], 1)]
        rules = rules[np.diff(rules, prepend=-1) != 0]
        with self._lock:
            np.bitwise_or.at(self._redundant, rules >> 3, (1 << (rules & 7)).astype(np.uint8))

    def _stands(self, rules: np.ndarray) -> np.ndarray:
        return self._redundant[rules >> 3] >> (rules & 7) & 1 == 0

    def _standing(self, rules: pa.RecordBatch) -> pa.RecordBatch:
        return rules.filter(to_arrow(self._stands(to_numpy(rules["rule"], np.int64))))
