"""--top-k: each group's K best scores so far, and the thresholds that a search starts from."""

import numpy as np

from sqlmine.mined import Catalog

Scores = tuple[np.ndarray, np.ndarray, np.ndarray]  # groups, scores, and how many have each

_LOWERING = 3


class Best:
    """Without a K it keeps nothing, and the thresholds stay where they began."""

    def __init__(self, k: int | None, least: np.ndarray) -> None:
        self._k = k
        self._least = least.copy()
        self._scores: list[Scores] = []
        self.full = np.zeros(len(least), bool)  # by group: whether K itemsets were found

    def add(self, groups: np.ndarray, scores: np.ndarray, itemsets: np.ndarray) -> None:
        if self._k:
            self._scores.append((groups, scores, itemsets))

    def least(self, coming: Scores | None = None) -> np.ndarray:
        """By group: the lowest score that can still be among the best.

        `coming` are itemsets that will be added later, unless the threshold cuts them off first.
        """
        if self._k and self._scores:
            self._scores = [self._best_of(self._scores, self._k)]
        if self._k and coming:
            self._best_of([*self._scores, coming], self._k)
        return self._least.copy()

    def _best_of(self, parts: list[Scores], k: int) -> Scores:
        groups, scores, itemsets = map(np.concatenate, zip(*parts, strict=True))
        order = np.lexsort((-scores, groups))
        groups, scores, itemsets = groups[order], scores[order], np.minimum(itemsets[order], k)
        before = np.cumsum(itemsets) - itemsets
        before -= before[np.searchsorted(groups, groups)]
        kept = before < k
        last = kept & (before + itemsets >= k)
        self.full[groups[last]] = True
        self._least[groups[last]] = np.maximum(self._least[groups[last]], scores[last])
        return groups[kept], scores[kept], itemsets[kept]


def first_floors(catalog: Catalog, k: int, least: np.ndarray) -> np.ndarray:
    """By group, a threshold to try first: the score of the K-th item, or of the middle one."""
    scores = catalog.count if catalog.weighted_count is None else catalog.weighted_count
    items = np.bincount(catalog.group, minlength=len(least))
    descending = scores[np.lexsort((-scores, catalog.group))]
    places = np.cumsum(items) - items + np.minimum(k - 1, items // 2)
    floors = least.copy()
    floors[items > 0] = descending[places[items > 0]]
    return np.maximum(floors, least)


def lower_floors(floors: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The thresholds to try where fewer than K itemsets reached the last ones."""
    lowered = floors / _LOWERING if floors.dtype == np.float64 else floors // _LOWERING
    return np.where(lowered < 1e-3, least, np.maximum(lowered, least))
