"""Exact comparison of ratios of counts, at nearly the speed of floats."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

_ROUNDING = 1e-14  # more than a few float operations can be off by
_ABOVE_ALL_RATIOS = 2**200


def at_least(
    numerators: Sequence[np.ndarray], denominators: Sequence[np.ndarray], bound: Fraction | int
) -> np.ndarray:
    """Where the product of `numerators` over that of `denominators` reaches `bound`."""
    ratio = _product(numerators, np.float64) / _product(denominators, np.float64)
    rough = float(min(bound, _ABOVE_ALL_RATIOS))
    passes = ratio >= rough * (1 - _ROUNDING)
    close = np.flatnonzero(passes & (ratio <= rough * (1 + _ROUNDING)))
    if len(close):
        left = _exact_product([factor[close] for factor in numerators], bound.denominator)
        right = _exact_product([factor[close] for factor in denominators], bound.numerator)
        passes[close] = left >= right
    return passes


def _exact_product(factors: Sequence[np.ndarray], constant: int) -> np.ndarray:
    largest = constant * math.prod(int(factor.max()) for factor in factors)
    return _product(factors, np.int64 if largest < 2**63 else object) * constant


def _product(factors: Sequence[np.ndarray], dtype: type) -> np.ndarray:
    product: np.ndarray = factors[0].astype(dtype)
    for factor in factors[1:]:
        product *= factor
    return product
