"""Approximate itemsets by brute force, in exact arithmetic. Imports nothing from sqlmine."""

from fractions import Fraction
from functools import reduce
from itertools import combinations

from tests import naive

T_NORMS = {
    "product": lambda a, b: a * b,
    "minimum": min,
    "lukasiewicz": lambda a, b: max(a + b - 1, 0),
    "nilpotent": lambda a, b: min(a, b) if a + b > 1 else 0,
    "hamacher": lambda a, b: a * b and a * b / (a + b - a * b),
}


def exact(number):
    return Fraction(str(number))


def weighted_count(baskets, itemset, weights, penalty_of, t_norm="product", min_weight=0):
    """The sum of the baskets' weights after inserting what they lack."""
    total = 0
    for basket, times in zip(baskets, weights, strict=True):
        lacking = [penalty_of(item) for item in itemset if item not in basket]
        weight = reduce(T_NORMS[t_norm], lacking, Fraction(1))
        total += times * weight * (weight >= exact(min_weight))
    return total


def itemsets(
    baskets,
    weights=None,
    *,
    penalty=0,
    penalties=None,
    t_norm="product",
    min_weight=0,
    min_exact_count=0,
    min_count=0,
    min_support=0,
    target="all",
    exclude_item=(),
    **filters,
):
    """What `sqlmine.mine` should find in one group, as {sorted tuple: (count, weighted count)}."""
    weights = weights or [1] * len(baskets)
    threshold = max(min_count, exact(min_support) * sum(weights))
    items = {
        item for basket, times in zip(baskets, weights, strict=True) if times for item in basket
    }
    items = sorted(items - {None, *exclude_item})

    def penalty_of(item):
        return exact((penalties or {}).get(item, penalty))

    frequent = {}
    for size in range(1, len(items) + 1):
        for itemset in combinations(items, size):
            total = weighted_count(baskets, itemset, weights, penalty_of, t_norm, min_weight)
            occurs = naive.count(baskets, itemset, weights) >= min_exact_count
            if total and total >= threshold and occurs:
                frequent[itemset] = total
    return {
        itemset: (naive.count(baskets, itemset, weights), float(total))
        for itemset, total in naive.select(naive.condense(frequent, target), **filters).items()
    }
