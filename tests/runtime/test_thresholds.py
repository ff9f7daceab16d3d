"""A float that is the nearest one to k/n lets k of n pass, and k - 1 not."""

import random
from fractions import Fraction

import pytest

import sqlmine
from sqlmine.options import Options
from sqlmine.options.values import share


@pytest.mark.parametrize("spelt", [float, repr])
def test_a_ratio_gives_its_count(spelt):
    rng = random.Random(0)
    for _ in range(3000):
        n = rng.randint(1, 10 ** rng.randint(1, 12))
        k = rng.randint(1, n)
        options = Options.parse({"min_support": spelt(k / n)})
        assert (options.threshold(n), float(options.min_support)) == (k, k / n)


def test_other_numbers_are_exact():
    for typed in ("0.07", "1", "0.83333333333333333334"):
        assert share(typed) == Fraction(typed)
    assert Options.parse({"min_support": 0.123456}).threshold(10**9) == 123_456_000


@pytest.mark.parametrize("algorithm", ["lcm", "sam"])
def test_a_rule_at_its_own_confidence_and_lift_is_kept(algorithm):
    baskets = [["a", "b"]] * 5 + [["a"], ["b"], *[["c"]] * 4]
    bounds = {"min_support": 5 / 11, "min_confidence": 5 / 6, "min_lift": 55 / 36}
    assert sqlmine.mine(baskets, algorithm=algorithm, **bounds).rules().num_rows == 2
