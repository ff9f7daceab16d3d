"""--top-k for every miner: each group's K best scores so far, and so the K-th."""

import numpy as np

Scores = tuple[np.ndarray, np.ndarray, np.ndarray]  # groups, scores, and how many have each
_MOST_UNSORTED = 2**17  # entries; sorting makes equal scores one, which bounds the memory


class TopKThreshold:
    """Without a K it keeps nothing, and the thresholds stay where they began."""

    def __init__(self, k: int | None, least: np.ndarray) -> None:
        self.full = np.zeros(len(least), bool)  # by group: whether K itemsets were found
        self._k = k or 0
        self._least = least.copy()
        self._scores: list[Scores] = []
        self._sorted = self._added = 0  # entries of `_scores`
        self._added_itemsets = 0.0

    @property
    def stale(self) -> bool:
        """Whether enough was added to repay the sort in `least`."""
        return 8 * self._added_itemsets >= self._k and 16 * self._added >= self._sorted

    def add(self, groups: np.ndarray, scores: np.ndarray, itemsets: np.ndarray) -> None:
        if self._k and len(groups):
            # Copies, because these are often small parts of large buffers.
            self._scores.append((groups.copy(), scores.copy(), itemsets.copy()))
            self._added += len(groups)
            self._added_itemsets += itemsets.sum()
            if self._added > max(_MOST_UNSORTED, self._sorted):
                self._sort()

    def least(self, coming: Scores | None = None) -> np.ndarray:
        """By group: the lowest score that can still be among the best.

        `coming` are itemsets that will be added later, unless the threshold cuts them off first.
        """
        if self._added:
            self._sort()
        self._added_itemsets = 0.0
        if self._k and coming and len(coming[0]):
            self._best_of([*self._scores, coming])
        return self._least.copy()

    def _sort(self) -> None:
        self._scores = [self._best_of(self._scores)]
        self._sorted, self._added = len(self._scores[0][0]), 0

    def _best_of(self, parts: list[Scores]) -> Scores:
        groups, scores, itemsets = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(-scores)
        order = order[np.argsort(groups[order], kind="stable")]
        groups, scores = groups[order], scores[order]
        differs = (groups[1:] != groups[:-1]) | (scores[1:] != scores[:-1])
        firsts = np.flatnonzero(np.concatenate([[True], differs]))
        groups, scores = groups[firsts], scores[firsts]
        itemsets = np.minimum(np.add.reduceat(itemsets[order], firsts), self._k)
        before = np.cumsum(itemsets) - itemsets
        before -= before[np.searchsorted(groups, groups)]
        kept = before < self._k
        last = kept & (before + itemsets >= self._k)
        self.full[groups[last]] = True
        self._least[groups[last]] = np.maximum(self._least[groups[last]], scores[last])
        return groups[kept], scores[kept], itemsets[kept]
