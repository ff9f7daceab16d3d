import os
import random

import pyarrow as pa
import pytest

from sqlmine.miners.sam import encoding, miner
from tests import naive, naive_approximate
from tests.sam.support import as_lists, by_group, cramp, nearly, random_filters, random_groups

SEEDS = range(int(os.environ.get("SQLMINE_TEST_SEEDS", "10")))


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_exact_mining_agrees_with_brute_force(location, target, monkeypatch):
    for seed in SEEDS:
        rng = random.Random(f"{location.startswith('postgres')}{target}{seed}")
        cramp(monkeypatch, rng)
        groups, table, reading = random_groups(rng)
        reading["threads"] = rng.randint(1, 2)
        threshold = rng.choice([{"min_count": 1}, {"min_count": 2}, {"min_support": 0.25}])
        options = {"target": target, **threshold, **random_filters(rng)}
        found, _ = by_group(
            location, table, merge=rng.choice(["sort", "hash"]), **reading, **options
        )
        for key, group in groups.items():
            assert found.get(key, {}) == naive.itemsets(*group, **options), (seed, options)


@pytest.mark.parametrize(("mask_bits", "max_size"), [(63, None), (63, 4), (9, None)])
def test_branches_of_up_to_eight_items_are_finished(location, mask_bits, max_size, monkeypatch):
    """The groups differ in their thresholds. A short mask takes only the commonest items."""
    monkeypatch.setattr(miner, "MASK_BITS", mask_bits)
    rng = random.Random(0)
    groups = {n: [rng.sample(range(11), rng.randint(5, 10)) for _ in range(n)] for n in (20, 60)}
    table = as_lists(groups[20] + groups[60], store=[20] * 20 + [60] * 60)
    options = {"min_support": 0.15, "max_size": max_size}
    found, _ = by_group(location, table, group_by="store", **options)
    assert found == {(n,): naive.itemsets(baskets, **options) for n, baskets in groups.items()}


@pytest.mark.parametrize("target", ["all", "closed"])
def test_repeats_that_upset_the_ranks_change_no_count(location, target, monkeypatch):
    """Repeats give infrequent items places in the mask and the lists. Baskets come in parts."""
    monkeypatch.setattr(miner, "MASK_BITS", 3)
    monkeypatch.setattr(encoding, "batch_cells", lambda workspace: 100)
    rng = random.Random(0)
    baskets = [rng.sample(range(7), rng.randint(1, 5)) for _ in range(20)]
    baskets += [[7] * 40 + [0, 1], [8] * 9 + [2] * 9, [9] * 7 + [0]]
    lines = [{"id": n - 9, "items": item} for n, basket in enumerate(baskets) for item in basket]
    rng.shuffle(lines)
    options = {"min_count": 2, "target": target}
    found, catalog = by_group(location, pa.Table.from_pylist(lines), basket="id", **options)
    assert found == {(): naive.itemsets([set(basket) for basket in baskets], **options)}
    assert catalog.intake.repeated_items == 39 + 8 + 8 + 6


@pytest.mark.parametrize("t_norm", naive_approximate.T_NORMS)
def test_approximate_mining_agrees_with_brute_force(location, t_norm, monkeypatch):
    for seed in SEEDS[: len(SEEDS) // 2]:
        rng = random.Random(f"{location.startswith('postgres')}{t_norm}{seed}")
        cramp(monkeypatch, rng)
        groups, table, reading = random_groups(rng, most_items=5)
        factors = [0, 0.2, 0.3, 0.5, 0.7, 0.9, 1]
        options = {
            "t_norm": t_norm,
            "target": rng.choice(["all", "all", "maximal"]),
            "penalty": rng.choice(factors),
            "penalties": {item: rng.choice(factors) for item in rng.sample(range(7), 3)},
            "min_weight": rng.choice([0, 0, 0.25, 0.49]),
            "min_exact_count": rng.choice([0, 0, 1]),
            **rng.choice([{"min_count": 2}, {"min_support": 0.3}, {"min_support": 0.05}]),
            **random_filters(rng),
        }
        found, _ = by_group(
            location, table, merge=rng.choice(["sort", "hash"]), **reading, **options
        )
        for key, group in groups.items():
            expected = naive_approximate.itemsets(*group, **options)
            assert found.get(key, {}) == nearly(expected), (seed, options)
