"""--max-rules, and refusing at once the long itemsets whose rules could never be listed."""

import heapq
import math
import threading
from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa

from sqlmine.counter import ItemsetCounter
from sqlmine.errors import LimitError, more_than
from sqlmine.mined import Catalog
from sqlmine.options import Options
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_lists
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

_PROBED_ITEMSETS = 64
_PROBED_ANTECEDENTS = 32


class Limit:
    """On the rules that are reported, or on the candidates that are held for a later round."""

    def __init__(self, catalog: Catalog, options: Options, *, candidates: bool) -> None:
        self._catalog, self._options = catalog, options
        self._what = "candidate rule" if candidates else "rule"
        # A low --max-rules must not refuse a run whose filters would leave few enough.
        self.most = max(options.max_rules, Options.max_rules) if candidates else options.max_rules

    def refusal(self, code: int) -> LimitError:
        message = more_than(self.most, self._what)
        if self._catalog.group_keys:
            group = self._catalog.describe_group(self._catalog.group[code])
            message += f"; the limit was passed in the group {group}"
        lower = "lower --max-consequent-size, " if self._options.max_consequent_size > 1 else ""
        return LimitError(
            f"{message}. Raise --min-confidence or the support threshold, {lower}set --max-size, "
            "name a --consequent, or raise --max-rules."
        )


class CappedSpool(Spool):
    """Rules that may not outnumber a limit."""

    def __init__(
        self, schema: pa.Schema, limit: Limit, workspace: Workspace, share: shares.Share
    ) -> None:
        super().__init__(schema, workspace.scratch, share.of(workspace.budget()))
        self._limit, self._offered = limit, 0
        self._counting = threading.Lock()

    @classmethod
    def for_candidates(cls, schema: pa.Schema, catalog: Catalog, workspace: Workspace) -> Self:
        return cls(
            schema,
            Limit(catalog, workspace.options, candidates=True),
            workspace,
            shares.Deriving.candidates,
        )

    def append(self, batch: pa.RecordBatch) -> None:
        with self._counting:
            self._offered += len(batch)
            if len(batch) and self._offered > self._limit.most:
                raise self._limit.refusal(batch["antecedent"][0][0].as_py())
        super().append(batch)


def refuse_explosion(
    itemsets: Spool,
    may_stay: np.ndarray,
    movable: np.ndarray,
    catalog: Catalog,
    counter: ItemsetCounter,
    options: Options,
) -> None:
    """Raise if the longest itemsets alone are sure to pass the limit.

    If a few of an itemset's rarest items make a confident antecedent, then every set of its other
    items is the consequent of a confident rule.
    """
    most_items = options.max_consequent_size
    filtered = options.min_lift or options.max_p_value is not None or options.non_redundant
    limit = Limit(catalog, options, candidates=bool(filtered))

    def consequents(items: int) -> int:
        return sum(math.comb(items, size) for size in range(1, min(items, most_items, 64) + 1))

    unrestricted = (pair for pair in _longest(itemsets) if may_stay[pair[0]].all())
    longest = heapq.nlargest(_PROBED_ITEMSETS, unrestricted, key=lambda pair: len(pair[0]))
    if sum(consequents(int(movable[codes].sum())) for codes, _ in longest) <= limit.most:
        return
    probes = []
    for number, (codes, _) in enumerate(longest):
        ranked = codes[np.lexsort((catalog.count[codes], movable[codes]))]
        least = max(1, int((~movable[codes]).sum()))
        for size in range(least, min(least + _PROBED_ANTECEDENTS, len(codes))):
            probes.append((number, np.sort(ranked[:size])))
    if not probes:
        return
    offsets = np.cumsum([0] + [len(antecedent) for _, antecedent in probes], dtype=np.int32)
    counts = counter.count(to_lists(offsets, np.concatenate([codes for _, codes in probes])))
    free = [0] * len(longest)
    for (number, antecedent), antecedent_count in zip(probes, counts.tolist(), strict=True):
        codes, count = longest[number]
        if count >= (options.min_confidence or 0) * antecedent_count:
            free[number] = max(free[number], len(codes) - len(antecedent))
    if sum(map(consequents, free)) > limit.most:
        raise limit.refusal(longest[np.argmax(free)][0][0])


def _longest(itemsets: Spool) -> Iterator[tuple[np.ndarray, int]]:
    """The longest itemsets of each batch, with their counts."""
    for batch in itemsets:
        offsets, codes = from_lists(batch["codes"])
        for row in np.argsort(np.diff(offsets), kind="stable")[-_PROBED_ITEMSETS:]:
            yield codes[offsets[row] : offsets[row + 1]].copy(), batch["count"][row].as_py()
