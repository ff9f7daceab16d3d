"""Fisher's exact test, one-sided: the chance of so many joint baskets under independence.

The four cells of a rule's table count the baskets with both sides, the antecedent only, the
consequent only, and neither. The p-value is the hypergeometric chance of that table, times the sum
of the ratios to it of all tables further out.
"""

import math
from typing import NamedTuple

import numpy as np

from sqlmine.runtime.jit import Floats, Int32s, Int64s, ReadInt64s, inline, kernel, step

_MOST_TABULATED = 2**20
# The sum takes up to 8 terms for each standard deviation. Past this variance the saddlepoint
# formula is within 1e-7 of it.
_WIDE = 1e5
_NEGLIGIBLE = 1e-14
_MEMO_SLOTS = 2**15
_SMALL_STIRLING_ERRORS = np.array(
    [0.0]
    + [math.lgamma(n + 1) - n * math.log(n) + n - math.log(math.tau * n) / 2 for n in range(1, 32)]
)


class LogFactorials(NamedTuple):
    """In fixed point and modulo 2^64, so that the large entries cancel without rounding."""

    values: Int64s
    unit: float


class FisherTest:
    def __init__(self, most_baskets: int) -> None:
        largest = max(min(most_baskets, _MOST_TABULATED), 16)
        # No table has a chance below 2^-N, so its logarithm fits 63 bits in this unit.
        unit = 2.0 ** (largest.bit_length() - 63)
        logs = np.log(np.arange(largest + 1).clip(1))
        self._log_factorials = LogFactorials(np.rint(logs / unit).astype(np.int64).cumsum(), unit)

    def p_values(
        self, count: np.ndarray, antecedent: np.ndarray, consequent: np.ndarray, baskets: np.ndarray
    ) -> np.ndarray:
        p_values, memo = np.empty(len(count)), np.full(_MEMO_SLOTS, -1, np.int32)
        _p_values(count, antecedent, consequent, baskets, self._log_factorials, memo, p_values)
        return p_values


@kernel
def _p_values(
    count: ReadInt64s,
    antecedent: ReadInt64s,
    consequent: ReadInt64s,
    baskets: ReadInt64s,
    log_factorials: LogFactorials,
    memo: Int32s,
    p_values: Floats,
) -> None:
    for rule in range(len(count)):
        both, left, right, total = count[rule], antecedent[rule], consequent[rule], baskets[rule]
        # Dense data repeats its tables, so `memo` holds the last rule with each hash.
        slot = (both * 0x9E3779B1 + left * 0x85EBCA77 + right * 0xC2B2AE3D) >> 12 & _MEMO_SLOTS - 1
        twin, memo[slot] = memo[slot], rule
        if (
            twin >= 0
            and count[twin] == both
            and antecedent[twin] == left
            and consequent[twin] == right
            and baskets[twin] == total
        ):
            p_values[rule] = p_values[twin]
        else:
            neither = total - left - (right - both)
            p_values[rule] = _p_value(both, left - both, right - both, neither, log_factorials)


@step
def _p_value(
    both: int, left: int, right: int, neither: int, log_factorials: LogFactorials
) -> float:
    if both == 0 or neither == 0:
        return 1.0
    if float(both) * neither > float(left) * right:
        return _tail(both, left, right, neither, log_factorials)
    # The terms would grow at first. Those of the opposite tail shrink at once.
    return 1 - _tail(left + 1, both - 1, neither - 1, right + 1, log_factorials)


@step
def _tail(both: int, left: int, right: int, neither: int, log_factorials: LogFactorials) -> float:
    a, b, c, d = float(both), float(left), float(right), float(neither)
    if min(a, b, c, d) > _WIDE and _variance(a, b, c, d) > _WIDE:
        return _saddlepoint_tail(a - 0.5, b + 0.5, c + 0.5, d - 0.5)
    total = both + left + right + neither
    logs = log_factorials.values
    if total < len(logs):
        margins = (
            logs[both + left] + logs[right + neither] + logs[both + right] + logs[left + neither]
        )
        cells = logs[both] + logs[left] + logs[right] + logs[neither]
        chance = math.exp((margins - cells - logs[total]) * log_factorials.unit)
    else:
        chance = _stirling_chance(a, b, c, d)
    term, ratios = 1.0, 1.0
    while chance > 0 and term > _NEGLIGIBLE:
        a, d = a + 1, d + 1
        term *= b * c / (a * d)
        b, c = b - 1, c - 1
        ratios += term
    return min(chance * ratios, 1.0)


@step
def _stirling_chance(a: float, b: float, c: float, d: float) -> float:
    """The chance of one table, with the n log n terms of its factorials cancelled beforehand."""
    if min(a + b, c + d, a + c, b + d) == 0:
        return 1.0
    margins = _excess(a + b) + _excess(c + d) + _excess(a + c) + _excess(b + d)
    cells = _excess(a) + _excess(b) + _excess(c) + _excess(d)
    return math.exp(margins - cells - _excess(a + b + c + d) - _deviance(a, b, c, d))


@step
def _excess(n: float) -> float:
    """log(n!) - (n log n - n)."""
    if n == 0:
        return 0.0
    if n < len(_SMALL_STIRLING_ERRORS):
        error = _SMALL_STIRLING_ERRORS[int(n)]
    else:
        error = (1 / 12 - (1 / 360 - 1 / (1260 * n * n)) / (n * n)) / n
    return math.log(math.tau * n) / 2 + error


@step
def _deviance(a: float, b: float, c: float, d: float) -> float:
    """The sum over the cells of observed × log(observed / expected)."""
    total = a + b + c + d
    surplus = (a * d - b * c) / total
    return (
        _cell_deviance(a, (a + b) * (a + c) / total, surplus)
        + _cell_deviance(b, (a + b) * (b + d) / total, -surplus)
        + _cell_deviance(c, (c + d) * (a + c) / total, -surplus)
        + _cell_deviance(d, (c + d) * (b + d) / total, surplus)
    )


@step
def _cell_deviance(observed: float, expected: float, surplus: float) -> float:
    """observed × log(observed / expected) - surplus; a series where the two nearly cancel."""
    if observed == 0:
        return expected
    v = surplus / (observed + expected)
    if abs(v) > 0.01:
        return observed * math.log(observed / expected) - surplus
    w = v * v
    return surplus * v + 2 * observed * v * w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w / 9)))


@inline
def _variance(a: float, b: float, c: float, d: float) -> float:
    return 1 / (1 / a + 1 / b + 1 / c + 1 / d)


@step
def _saddlepoint_tail(a: float, b: float, c: float, d: float) -> float:
    """The double saddlepoint approximation, for a table moved inwards by half a basket."""
    total, cross = a + b + c + d, a * d - b * c
    variance = (a + b) * (c + d) * (a + c) * (b + d) / total**3
    root = math.copysign(math.sqrt(2 * _deviance(a, b, c, d)), cross)
    if abs(root) < 1e-5:
        skewness = (c + d - a - b) * (b + d - a - c) / total**2 / math.sqrt(variance)
        correction = -skewness / 6
    else:
        log_odds = math.log1p(cross / (b * c))
        spread = math.sqrt(a * b * c * d / total**2 / variance)
        correction = 1 / (2 * math.sinh(log_odds / 2) * spread) - 1 / root
    density = math.exp(-root * root / 2) / math.sqrt(math.tau)
    return max(math.erfc(root / math.sqrt(2)) / 2 + density * correction, 0.0)
