import math
import random
from decimal import Decimal

import numpy as np
import pytest
from scipy import stats

from sqlmine.derive.rules.fisher import FisherTest
from tests import naive_rules


def p_values(tables, tabulated=None):
    columns = [np.array(column, np.int64) for column in zip(*tables, strict=True)]
    return FisherTest(int(columns[3].max()) if tabulated is None else tabulated).p_values(*columns)


def random_table(rng, n, most=None):
    """Margins of any magnitude, and a joint count from the middle to far out in either tail."""
    left, right = (max(1, int((most or n - 1) ** rng.uniform(0.3, 1))) for _ in "ab")
    left, right = (n - side if rng.random() < 0.3 else side for side in (left, right))
    spread = math.sqrt(left * right * (n - left) * (n - right) / n**3)
    both = left * right // n + round(rng.gauss(0, rng.choice([0.01, 1, 10])) * max(spread, 1))
    return min(max(both, left + right - n, 0), left, right), left, right, n


def summed_tail(both, left, right, n):
    """The tail's share of all terms that matter, in 28 digits and with no factorials."""
    mode = (left + 1) * (right + 1) // (n + 2)
    terms = {mode: Decimal(1)}
    k = mode
    while terms[k] > Decimal("1e-330"):
        ratio = Decimal((left - k) * (right - k)) / ((k + 1) * (n - left - right + k + 1))
        terms[k + 1], k = terms[k] * ratio, k + 1
    k = mode
    while terms[k] > Decimal("1e-20"):
        ratio = Decimal(k * (n - left - right + k)) / ((left - k + 1) * (right - k + 1))
        terms[k - 1], k = terms[k] * ratio, k - 1
    return float(sum(term for k, term in terms.items() if k >= both) / sum(terms.values()))


@pytest.mark.parametrize("tabulated", [None, 0])
def test_every_small_table_is_exact(tabulated):
    tables = [
        (both, left, right, n)
        for n in [*range(1, 13), 20, 40]
        for left in range(1, n + 1)
        for right in range(1, n + 1)
        for both in range(max(1, left + right - n), min(left, right) + 1)
    ]
    expected = [float(naive_rules.p_value(*table)) for table in tables]
    np.testing.assert_allclose(p_values(tables, tabulated), expected, rtol=5e-13)


@pytest.mark.parametrize("n", [100, 3_196, 88_162, 2**20, 2**20 + 1, 10**7])
def test_agrees_with_scipy(n):
    rng = random.Random(n)
    tables = [random_table(rng, n) for _ in range(60)] * 2
    expected = [
        stats.fisher_exact([[k, a - k], [c - k, n - a - c + k]], alternative="greater").pvalue
        for k, a, c, n in tables[:60]
    ]
    np.testing.assert_allclose(p_values(tables), expected * 2, rtol=1e-7, atol=1e-290)


@pytest.mark.parametrize("n", [10**6, 10**9, 10**13, 2**63 - 1])
def test_huge_totals_agree_with_a_sum_in_high_precision(n):
    rng = random.Random(n)
    tables = [random_table(rng, n, most=min(n - 1, math.isqrt(n * 10**5))) for _ in range(40)]
    tables = [t for t in tables if t[1] * t[2] * (n - t[1]) * (n - t[2]) < 10**5 * n**3]
    expected = [summed_tail(*table) for table in tables]
    np.testing.assert_allclose(p_values(tables), expected, rtol=1e-9, atol=1e-290)


@pytest.mark.parametrize(
    "left, right, n",
    [(810_000, 810_001, 1_620_000), (700_000, 3 * 10**6, 10**7), (11 * 10**6, 10**10, 10**12)],
)
def test_wide_distributions_agree_with_a_sum_in_high_precision(left, right, n):
    offsets = [-2000, -300, -1, 0, 1, 2, 300, 2000, 9000]
    tables = [(left * right // n + offset, left, right, n) for offset in offsets]
    np.testing.assert_allclose(p_values(tables), [summed_tail(*t) for t in tables], rtol=2e-8)


def test_the_largest_counts_follow_the_normal_limit():
    n, spread = 2**62, 2**29
    tables = [(n // 4 + z * spread, n // 2, n // 2, n) for z in range(-3, 6)]
    np.testing.assert_allclose(p_values(tables), stats.norm.sf(range(-3, 6)), rtol=1e-6)
