import random

import numpy as np
import pyarrow as pa
import pytest

from sqlmine.errors import LimitError
from sqlmine.mined import Finished
from sqlmine.miners.lcm import open_lcm
from sqlmine.sources import open_source
from tests import naive
from tests.lcm.support import Cramped, as_table, found, found_by_group, sample

TARGETS = ["all", "closed", "maximal"]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", ["sparse", "hubs", "dense", "wide"])
def test_every_form_agrees_with_the_definition(shape, seed):
    baskets, min_count = sample(shape, seed)
    weights = [
        random.Random(i).choice([0, 1, 1, 2, 37]) for i in range(len(baskets))
    ] * seed or None
    min_count *= 1 + 7 * seed
    frequent = naive.frequent(baskets, min_count, weights)
    for target in TARGETS:
        # From everything in memory, through no room for conditional databases, to all on disk.
        for budget in (None, 400_000, 150_000, 40_000, *[14_000, 20_000] * (shape == "dense")):
            options = {"min_count": min_count, "target": target, "weight": weights and "w"}
            result = found(as_table(baskets, weights), budget, item="items", **options)
            assert result == naive.condense(frequent, target), (target, budget)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("budget", [None, 1500])
def test_options_agree_with_the_definition(target, budget):
    for seed in range(25 if budget else 150):
        rng = random.Random(seed)
        baskets, min_count = sample("tiny", seed)
        weights = rng.choice([None, [rng.choice([0, 1, 3, 2**40]) for _ in baskets]])
        choices = {
            "min_size": rng.randint(1, 3),
            "max_size": rng.randint(3, 5),
            "top_k": rng.randint(1, 30),
            "require_item": rng.sample(range(4), rng.randint(1, 2)),
            "exclude_item": [rng.randint(4, 8)],
            "min_support": rng.choice([0.1, 0.3]),
        }
        options = {name: value for name, value in choices.items() if rng.random() < 0.3}
        options |= {"min_count": min_count, "target": target}
        table = as_table(baskets, weights)
        result = found(table, budget, item="items", weight=weights and "w", **options)
        assert result == naive.itemsets(baskets, weights, **options), (seed, options)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("budget", [None, 8000])
def test_groups_are_mined_by_themselves(target, budget):
    for seed in range(8):
        rng = random.Random(seed)
        stores = {store: sample("tiny", (seed, store))[0] for store in [None, "a", "b", "c", ""]}
        rows = [
            {"store": store, "basket": key, "item": item}
            for store, baskets in stores.items()
            for key, basket in enumerate(baskets)
            for item in basket or [None]
        ]
        rng.shuffle(rows)
        options = {"min_support": 0.2, "target": target}
        options |= rng.choice(
            [{}, {"top_k": 4}, {"top_k": 3, "min_size": 2}, {"require_item": [0]}]
        )
        roles = {"basket": "basket", "item": "item", "group_by": "store", "min_group_size": 5}
        groups, catalog = found_by_group(pa.Table.from_pylist(rows), budget, **roles, **options)
        expected = {(s,): naive.itemsets(b, **options) for s, b in stores.items() if len(b) >= 5}
        assert groups == {key: itemsets for key, itemsets in expected.items() if itemsets}
        sizes = dict(zip(catalog.group_keys["store"].to_pylist(), catalog.baskets, strict=True))
        assert sizes == {store: len(baskets) for store, baskets in stores.items()}


@pytest.mark.parametrize("shape", ["sparse", "dense"])
@pytest.mark.parametrize("options", [{}, {"min_size": 3}, {"target": "closed"}])
def test_top_k_needs_no_threshold(shape, options):
    baskets, min_count = sample(shape, 0)
    expected = naive.itemsets(baskets, min_count=min_count, top_k=60, **options)
    assert len(expected) >= 60
    for budget in (None, 60_000):
        assert found(as_table(baskets), budget, item="items", top_k=60, **options) == expected


@pytest.mark.parametrize("budget", [None, 40_000])
@pytest.mark.parametrize("shape", ["sparse", "dense"])
def test_counts_of_given_itemsets(shape, budget):
    baskets, min_count = sample(shape, 0)
    rng = random.Random(0)
    weights = [rng.choice([1, 1, 6]) for _ in baskets]
    with (
        Cramped(budget, item="items", weight="w", min_count=min_count) as workspace,
        open_source(as_table(baskets, weights), workspace) as source,
        open_lcm(source, workspace) as miner,
    ):
        items = miner.catalog.items.to_pylist()
        asked = [sorted(rng.sample(range(12), rng.randint(1, 5))) for _ in range(200)]
        counts = miner.counter().count(pa.array(asked, pa.list_(pa.int32()))[3:])
    expected = [naive.count(baskets, [items[code] for code in each], weights) for each in asked[3:]]
    assert counts.tolist() == expected


@pytest.mark.parametrize("target", ["closed", "maximal"])
@pytest.mark.parametrize("budget", [None, 40_000])
def test_finished_items_can_be_left_out_of_a_later_run(budget, target):
    baskets, min_count = sample("sparse", 0)
    with (
        Cramped(budget, item="items", min_count=min_count, target=target) as workspace,
        open_source(as_table(baskets), workspace) as source,
        open_lcm(source, workspace) as miner,
    ):
        whole, resumed = [], []
        miner.mine(whole.append)
        steps = miner.mine_in_steps(resumed.append, waves=4)
        finished = np.concatenate([next(steps), next(steps)])
        while not sum(map(len, resumed)):  # the first items may own nothing
            finished = np.append(finished, next(steps))
        steps.close()
        assert 0 < sum(map(len, resumed)) < sum(map(len, whole))
        list(miner.mine_in_steps(resumed.append, Finished(finished, resumed)))
    listed = [
        sorted(c for batch in run for c in batch["codes"].to_pylist()) for run in (whole, resumed)
    ]
    assert listed[0] == listed[1]


def test_a_cube_larger_than_a_batch():
    result = found([list(range(17))], min_count=1)
    assert len(result) == 2**17 - 1 and set(result.values()) == {1}


def test_size_limits_cut_a_cube_of_any_dimension():
    assert len(found([list(range(300))], min_count=1, max_size=2)) == 300 + 300 * 299 // 2
    assert len(found([list(range(300))], min_count=1, min_size=299)) == 301


@pytest.mark.parametrize("target", ["all", "closed"])
def test_a_top_k_beyond_max_itemsets_is_refused_before_it_is_found(target):
    baskets = [[item for item in range(60) if item != missing] for missing in range(60)]
    with pytest.raises(LimitError, match="more than 500 itemsets"):
        found(baskets, top_k=10**15, max_itemsets=500, target=target)


def test_max_itemsets_is_inclusive_and_names_the_group():
    table = pa.table({"store": [1, 2], "items": [[1], [1, 2, 3]]})
    options = {"item": "items", "group_by": "store", "min_count": 1}
    assert sum(map(len, found_by_group(table, max_itemsets=8, **options)[0].values())) == 8
    with pytest.raises(LimitError, match=r"store=2.*--min-count.*--min-group-size"):
        found_by_group(table, max_itemsets=3, **options)
