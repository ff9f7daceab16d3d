import tracemalloc

import numpy as np
import pytest

from sqlmine.top_k import TopKThreshold


@pytest.mark.parametrize("k", [10, 900_000, 10**8])
def test_memory_follows_the_distinct_scores_and_not_k(k):
    rng = np.random.default_rng(k)
    best, seen = TopKThreshold(k, np.zeros(2, np.int64)), np.zeros((2, 1000), np.int64)
    tracemalloc.start()
    try:
        for _ in range(400):
            groups, scores = rng.integers(2, size=5000), rng.integers(1000, size=5000)
            best.add(groups, scores, np.ones(50_000)[:5000])
            np.add.at(seen, (groups, scores), 1)
        least = best.least()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20 * 2**20
    reaching = np.cumsum(seen[:, ::-1], axis=1)
    assert best.full.tolist() == (reaching[:, -1] >= k).tolist()
    assert least.tolist() == np.maximum((reaching >= k).sum(axis=1) - 1, 0).tolist()
