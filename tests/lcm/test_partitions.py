"""The steps of the search on disk that small budgets alone do not reach."""

import random

import numpy as np
import pyarrow as pa
import pytest

from sqlmine.miners.lcm import maximal, open_lcm, partitions, solve
from sqlmine.miners.lcm.pairs import count_pairs
from sqlmine.sources import open_source
from tests import naive
from tests.lcm.support import Cramped, as_table, found, found_by_group, sample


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


@pytest.mark.parametrize("budget", [None, 400_000])
@pytest.mark.parametrize("options", [{}, {"max_size": 2}, {"target": "maximal"}, {"top_k": 300}])
def test_loners_are_taken_out_of_sparse_baskets(options, budget, monkeypatch):
    rng, left = random.Random(0), []
    groups = {(store,): [] for store in "ab"}
    for _ in range(3000):
        common = [item for item in range(36) if rng.random() < 0.6 / (item + 1)]
        bundle = [1000, 1001, 1002] * (rng.random() < 0.05)
        groups[(rng.choice("ab"),)].append(common + bundle + rng.sample(range(40, 600), 6))
    rows = [
        {"store": store, "items": b, "w": 1 + len(b) % 2}
        for (store,), its in groups.items()
        for b in its
    ]
    split = partitions.split_off_loners

    def noted(rows, *arguments):
        rest, loners = split(rows, *arguments)
        left.append(len(rest.items) / len(rows.items))
        return rest, loners

    monkeypatch.setattr(partitions, "split_off_loners", noted)
    monkeypatch.setattr(solve, "_LARGE_TABLE", 0)
    monkeypatch.setattr(partitions, "_WORTH_SPLITTING", 1.0)
    table, roles = pa.Table.from_pylist(rows), {"item": "items", "weight": "w", "group_by": "store"}
    assert found_by_group(table, budget, **roles, min_count=8, **options)[0] == {
        key: naive.itemsets(baskets, [1 + len(b) % 2 for b in baskets], min_count=8, **options)
        for key, baskets in groups.items()
    }
    if not options and not budget:  # with few counters, every pair looks frequent
        assert min(left) < 0.8
