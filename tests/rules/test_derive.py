"""derive_rules by itself, behind a brute-force miner."""

import random
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

from sqlmine.derive.rules import candidates, derive, derive_rules, subsets
from sqlmine.errors import LimitError
from sqlmine.mined import ITEMSETS, Catalog, Intake
from sqlmine.options import Options
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from tests import naive, naive_rules
from tests.rules.cases import RULE_OPTIONS, random_baskets, random_options


class NaiveMiner:
    def __init__(self, baskets, weights):
        self.baskets, self.weights, self.asked = baskets, weights, []
        self.items = sorted({i for b in baskets for i in b if naive.count(baskets, [i], weights)})
        self.catalog = Catalog(
            group_keys={},
            baskets=np.array([sum(weights) if weights else len(baskets)]),
            min_count=np.array([1]),
            skipped=np.array([False]),
            items=pa.array(self.items, pa.string()),
            group=np.zeros(len(self.items), np.int32),
            count=np.array([naive.count(baskets, [i], weights) for i in self.items], np.int64),
            intake=Intake(),
        )

    def decode(self, codes):
        assert codes == sorted(set(codes))
        return tuple(self.items[code] for code in codes)

    def count(self, itemsets):
        asked = [self.decode(codes) for codes in itemsets.to_pylist()]
        self.asked += asked
        return np.array([naive.count(self.baskets, items, self.weights) for items in asked])


def derived(baskets, weights=None, itemsets=None, miner=None, **options):
    miner = miner or NaiveMiner(baskets, weights)
    search = {
        name: value for name, value in options.items() if name not in [*RULE_OPTIONS, "max_rules"]
    }
    rows = [
        {"codes": [miner.items.index(item) for item in items], "count": count}
        for items, count in (itemsets or naive.itemsets(baskets, weights, **search)).items()
    ]
    with Workspace(Options.parse(options, needs_threshold=False)) as workspace:
        staged = Spool(ITEMSETS, workspace.scratch, 1000)
        for batch in pa.Table.from_pylist(rows, ITEMSETS).to_batches(25):
            staged.append(batch)
        named = {
            f"{side}s": pa.array(getattr(workspace.options, side))
            for side in ("antecedent", "consequent")
            if side in options
        }
        rules = [
            row
            for batch in derive_rules(staged, miner.catalog, miner, workspace, **named)
            for row in batch.to_pylist()
        ]
    found = {
        (miner.decode(rule["antecedent"]), miner.decode(rule["consequent"])): (
            rule["count"],
            rule["antecedent_count"],
            rule["consequent_count"],
        )
        for rule in rules
    }
    assert len(found) == len(rules)
    return found


@pytest.mark.parametrize("cramped", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_brute_force(seed, cramped, monkeypatch):
    if cramped:
        monkeypatch.setattr(subsets, "table_capacity", lambda _: 300 if seed % 4 == 0 else 60)
        monkeypatch.setattr(subsets, "TASK_CODES", 64)
        monkeypatch.setattr(subsets, "_MOST_BYTES_TO_COUNT", 100)
        monkeypatch.setattr(candidates, "PIECE_CODES", 100)
        monkeypatch.setattr(derive, "_BATCHES_CHECKED_TOGETHER", 1)
    rng = random.Random(seed)
    baskets, options = random_baskets(rng), random_options(rng)
    weights = [rng.randint(0, 4) for _ in baskets] if seed % 3 == 0 else None
    assert derived(baskets, weights, **options) == naive_rules.rules(baskets, weights, **options)


@pytest.mark.parametrize("seed", range(20))
def test_thresholds_are_exact_for_64_bit_counts(seed):
    rng = random.Random(seed)
    baskets = random_baskets(rng)
    weights = [2**57 + rng.randint(0, 2) for _ in baskets]
    counts = rng.choice(list(naive_rules.rules(baskets, weights, min_confidence=0).values()))
    nudge = rng.choice([0, Fraction(1, 10**60)])
    options = rng.choice(
        [
            {"min_confidence": min(Fraction(counts[0], counts[1]) + nudge, Fraction(1))},
            {"min_lift": Fraction(counts[0] * sum(weights), counts[1] * counts[2]) + nudge},
            {"non_redundant": True},
        ]
    )
    options = {"min_confidence": 0} | options
    assert derived(baskets, weights, **options) == naive_rules.rules(baskets, weights, **options)


@pytest.mark.parametrize("seed", range(4))
def test_long_antecedents_are_sieved_rightly(seed):
    rng = random.Random(seed)
    baskets = [[item for item in "abcdefgh" if rng.random() < 0.8] for _ in range(30)]
    baskets += ["abcdefgh"] * 9 + ["abcdefg".replace(item, "") for item in "abcdefg"] * 9
    options = {"min_confidence": 0, "non_redundant": True, "min_size": 1 + seed}
    expected = naive_rules.rules(baskets, **options)
    assert max(len(antecedent) for antecedent, _ in expected) > 4
    assert derived(baskets, **options) == expected


@pytest.mark.parametrize("most", [1, 2, 9])
def test_items_that_antecedents_may_not_hold_are_concluded(most):
    baskets = random_baskets(random.Random(most))
    options = {"min_confidence": 0.3, "antecedent": ["b", "e"], "max_consequent_size": most}
    expected = naive_rules.rules(baskets, **options)
    assert {antecedent for antecedent, _ in expected} == {("b",), ("e",), ("b", "e")}
    assert derived(baskets, **options) == expected


def test_a_p_value_on_the_threshold_passes():
    baskets = ["ab"] * 3 + ["c"] * 3
    assert len(derived(baskets, min_confidence=0, max_p_value=0.05)) == 2
    assert not derived(baskets, min_confidence=0, max_p_value=0.0499999)


def test_a_rule_is_redundant_through_a_part_two_items_smaller():
    baskets = ["abcy"] * 3 + ["abc", "ab", "ac", "bc"] + ["ay"] * 20
    rules = derived(baskets, min_confidence=0, consequent="y", non_redundant=True, min_size=4)
    assert derived(baskets, min_confidence=0, consequent="y", min_size=4)
    assert not rules


@pytest.mark.parametrize("target", ["all", "closed", "maximal"])
def test_the_miner_counts_only_what_is_unknown_and_once(target):
    baskets = ["abcd", "abce", "abde", "ab", "cde"]
    miner = NaiveMiner(baskets, None)
    derived(baskets, miner=miner, min_confidence=0, target=target)
    assert bool(miner.asked) == (target != "all")
    assert len(miner.asked) == len(set(miner.asked))
    assert not set(miner.asked) & set(naive.itemsets(baskets, target=target))


LONG = tuple(f"i{number:03}" for number in range(70))


def test_a_long_itemset_costs_no_search_of_its_subsets():
    near_misses = [LONG[:at] + LONG[at + 1 : -1] for at in range(len(LONG) - 1)]
    baskets = [LONG] * 5 + near_misses
    rules = derived(
        baskets, itemsets={LONG: 5}, target="maximal", min_confidence=1, non_redundant=True,
        consequent=LONG[-1], max_consequent_size=100,
    )  # fmt: skip
    assert rules == {(LONG[:-1], LONG[-1:]): (5, 5, 5)}


@pytest.mark.parametrize("filters", [{}, {"min_lift": 1}, {"non_redundant": True}])
def test_an_explosion_is_refused_before_it_is_listed(filters):
    baskets = [LONG] + [[item] for item in LONG]
    miner = NaiveMiner(baskets, None)
    options = {"target": "maximal", "min_confidence": 1, "max_consequent_size": 50} | filters
    with pytest.raises(LimitError, match="--max-consequent-size"):
        derived(baskets, itemsets={LONG: 1}, miner=miner, **options)
    assert len(miner.asked) < 100


@pytest.mark.parametrize("filters", [{}, {"min_lift": 1.1}, {"non_redundant": True}])
def test_max_rules_counts_what_is_reported(filters):
    baskets = ["abcde", "abcd", "ab", "cde", "e"]
    options = {"min_confidence": 0.5, "max_consequent_size": 4} | filters
    expected = naive_rules.rules(baskets, **options)
    assert derived(baskets, max_rules=len(expected), **options) == expected
    with pytest.raises(LimitError, match=f"more than {len(expected) - 1} rules.*--max-rules"):
        derived(baskets, max_rules=len(expected) - 1, **options)
