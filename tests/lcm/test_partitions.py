"""The steps of the search on disk that small budgets alone do not reach."""

import random

import numpy as np
import pytest

from sqlmine.miners.lcm import maximal, open_lcm, solve
from sqlmine.miners.lcm.pairs import count_pairs
from sqlmine.sources import open_source
from tests import naive
from tests.lcm.support import Cramped, as_table, found, sample


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("heaviest", [1, 2**26, 2**40])
def test_pair_counts_are_exact_until_they_stop(heaviest, threads):
    rng = np.random.default_rng(heaviest)
    held = rng.random((300, 70)) < rng.random((300, 1))
    weights = rng.integers(heaviest, size=len(held)) + 1
    table = as_table([np.flatnonzero(row).tolist() for row in held], weights.tolist())
    with (
        Cramped(None, item="items", weight="w", min_count=1, threads=threads) as workspace,
        open_source(table, workspace) as source,
        open_lcm(source, workspace) as miner,
    ):
        task = miner.whole_task(miner.goal(print))
        bases, counters = count_pairs(task, workspace, 2**20)
    columns = held[:, np.array(miner.catalog.items.to_pylist())[task.labels >> 1]]
    together = np.minimum((columns.T * weights) @ columns, 2**31 - 1)
    later, earlier = np.tril_indices(len(together), -1)
    assert counters[bases[later] + earlier].tolist() == together[later, earlier].tolist()


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_a_partition_of_one_root_is_searched_in_bitmaps(target, monkeypatch):
    rng = random.Random(0)
    baskets = [rng.sample(range(8), 4) for _ in range(200)]
    baskets = [basket + [8] * (0 in basket and 1 in basket) for basket in baskets]
    verdicts, fits_dense = [], solve.fits_dense

    def noted(*arguments):
        verdicts.append(fits_dense(*arguments))
        return verdicts[-1]

    monkeypatch.setattr(solve, "fits_dense", noted)
    monkeypatch.setattr(solve, "fits", lambda task, *_: len(task.roots) == 1)
    options = {"min_count": 4, "target": target}
    itemsets = found(as_table(baskets), item="items", threads=1, **options)
    assert itemsets == naive.itemsets(baskets, **options)
    assert any(verdicts)


@pytest.mark.parametrize("min_size", [1, 3])
@pytest.mark.parametrize("shape", ["sparse", "hubs", "dense", "wide"])
def test_maximal_sets_are_sifted_until_candidates_are_too_many(shape, min_size, monkeypatch):
    baskets, min_count = sample(shape, 3)
    options = {"min_count": min_count, "target": "maximal", "min_size": min_size}
    expected, candidates = naive.itemsets(baskets, **options), maximal._candidates
    monkeypatch.setattr(maximal, "fits", lambda *_: False)
    for roomy_parts in (0, 1, 64):
        outcomes = []

        def noted(*arguments, outcomes=outcomes, roomy_parts=roomy_parts):
            share = 1000 if len(outcomes) < roomy_parts else 1e-9
            monkeypatch.setattr(maximal, "_CANDIDATES_SHARE", share)
            outcomes.append(candidates(*arguments))
            return outcomes[-1]

        monkeypatch.setattr(maximal, "_candidates", noted)
        assert found(as_table(baskets), 150_000, item="items", **options) == expected
        assert (outcomes[-1] is None) == (roomy_parts < 64)
