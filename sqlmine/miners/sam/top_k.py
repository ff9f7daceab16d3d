"""--top-k: the thresholds that a search starts from."""

import numpy as np

from sqlmine.mined import Catalog

_LOWERING = 3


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
