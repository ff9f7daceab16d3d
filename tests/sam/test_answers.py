"""Known answers, and data too wide for one mask."""

import numpy as np
import pyarrow as pa
import pytest

import sqlmine
from benchmarks.harness.answers import digest_lists, fimi_arrow, known_answers
from sqlmine.errors import LimitError
from tests import naive
from tests.lcm import support as lcm
from tests.sam.support import PAPER, as_lists, found, opened, store

TARGETS = ["all", "closed", "maximal"]


@pytest.mark.parametrize(
    "dataset", ["chess", "mushroom", "connect", "census", "retail", "t10i4d100k", "bms1"]
)
def test_public_data(location, shared_data, dataset, slow):
    if not slow and dataset not in ("chess", "mushroom"):
        pytest.skip("Set SQLMINE_TEST_SLOW=1 for the larger data sets.")
    table = store(location, fimi_arrow(shared_data / "fimi" / f"{dataset}.dat"))
    for known in known_answers(shared_data, "quick"):
        if known.dataset == dataset:
            options = {"target": known.target, "min_count": known.min_count, "threads": 2}
            itemsets = found(location, table, **options)
            assert digest_lists(list(itemsets.items())) == known.digest


@pytest.mark.parametrize("shape", ["hubs", "wide"])
def test_wide_data_agrees_with_lcm(location, shape):
    baskets, min_count = lcm.sample(shape, 0)
    table = store(location, as_lists(baskets))
    for target in TARGETS:
        options = {"item": "items", "target": target, "min_count": min_count}
        assert found(location, table, **options) == lcm.found(as_lists(baskets), **options)


def test_long_baskets_are_not_enumerated(location):
    long = tuple(range(10, 3010))
    table = store(location, as_lists([(0, 1)] * 5 + [long] * 2))
    for target in ("closed", "maximal"):
        assert found(location, table, min_count=2, target=target) == {(0, 1): 5, long: 2}
    with pytest.raises(LimitError, match="more than 100,000,000 itemsets"):
        found(location, as_lists([range(40), [0], [50]]), min_count=1)


@pytest.mark.parametrize("items", [40, 100])
def test_maximal_looks_ahead_where_every_subset_is_closed(location, items):
    baskets = [[item for item in range(items) if item != gap] for gap in range(items + 1)]
    assert found(location, as_lists(baskets), min_count=1, target="maximal") == {
        tuple(range(items)): 1
    }


def test_given_itemsets_are_counted(location):
    baskets, _ = lcm.sample("dense", 0)
    baskets, weights = baskets[:300], [2**33 * (n % 3) + n % 2 for n in range(300)]
    rng = np.random.default_rng(0)
    with opened(location, as_lists(baskets, w=weights), weight="w", min_count=1) as miner:
        items = miner.catalog.items.to_pylist()
        wanted = [sorted(rng.choice(len(items), n % 9 + 1, replace=False)) for n in range(60)]
        codes = pa.array(wanted, pa.list_(pa.int32()))
        counts = np.concatenate(list(map(miner.counter().count, [codes[:7], codes[:0], codes[7:]])))
    assert counts.tolist() == [naive.count(baskets, [items[c] for c in w], weights) for w in wanted]


HALVES = ["ab", "ab", "a", "c"]


@pytest.mark.parametrize(
    ("baskets", "options", "expected"),
    [
        (PAPER, {"penalty": 0.2}, {"e": 4.4, "ae": 2.16}),
        (PAPER, {"penalty": 0.2, "min_weight": 0.1}, {"e": 4.4, "ae": 2.0}),
        (["ab", "ab", "a", ""], {}, {"ab": 2.75}),
        (["ab", "ab", "a", "z"], {"min_count": 2}, {"z": 2.5}),
        (["ab", ""], {"penalty": 0.7, "min_weight": 0.49}, {"ab": 1.49}),
        (HALVES, {"t_norm": "minimum"}, {"ab": 3}),
        (HALVES, {"t_norm": "lukasiewicz"}, {"ab": 2.5}),
        (HALVES, {"t_norm": "nilpotent"}, {"ab": 2.5}),
        (HALVES, {"t_norm": "hamacher"}, {"ab": 17 / 6}),
    ],
)
def test_weighted_counts(location, baskets, options, expected):
    itemsets = found(location, as_lists(baskets), **{"min_count": 1, "penalty": 0.5, **options})
    for itemset, weighted in expected.items():
        assert itemsets[tuple(itemset)] == pytest.approx((naive.count(baskets, itemset), weighted))


@pytest.mark.parametrize("top_k", [1, 2, 3, 4, 6, 100])
def test_approximate_top_k_lists_only_the_items_that_it_kept(top_k):
    rows = as_lists(PAPER + HALVES, store=["north"] * len(PAPER) + ["south"] * len(HALVES))
    result = sqlmine.mine(rows, item="items", group_by="store", penalty=0.2, top_k=top_k)
    singles = result.sql("select store, items[1] as item from itemsets where size = 1 order by all")
    assert result.sql("select store, item from items order by all").equals(singles)
