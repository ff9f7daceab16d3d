"""The definitions, by brute force. Imports nothing from sqlmine."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import ceil


def count(baskets, itemset, weights=None):
    weights = weights or [1] * len(baskets)
    return sum(w for basket, w in zip(baskets, weights, strict=True) if set(itemset) <= set(basket))


def frequent(baskets, min_count, weights=None):
    """Every frequent itemset, as a sorted tuple, with its count. Grows them one item at a time."""
    rows = [
        (frozenset(b) - {None}, w)
        for b, w in zip(baskets, weights or [1] * len(baskets), strict=True)
    ]
    found = {}
    pending = [((), rows)]
    while pending:
        itemset, holders = pending.pop()
        counts = Counter()
        for basket, weight in holders:
            for item in basket:
                if not itemset or item > itemset[-1]:
                    counts[item] += weight
        for item, total in counts.items():
            if total >= min_count:
                found[(*itemset, item)] = total
                pending.append(((*itemset, item), [row for row in holders if item in row[0]]))
    return found


def condense(found, target):
    """The closed or maximal ones among all frequent itemsets."""
    if target == "all":
        return found
    absorbed = {
        subset
        for itemset, total in found.items()
        for subset in combinations(itemset, len(itemset) - 1)
        if target == "maximal" or found.get(subset) == total
    }
    return {itemset: total for itemset, total in found.items() if itemset not in absorbed}


def select(found, min_size=1, max_size=None, require_item=(), top_k=None):
    found = {
        itemset: total
        for itemset, total in found.items()
        if min_size <= len(itemset) <= (max_size or len(itemset))
        and set(require_item) <= set(itemset)
    }
    least = min(sorted(found.values(), reverse=True)[:top_k], default=0)
    return {itemset: total for itemset, total in found.items() if total >= least}


def itemsets(
    baskets, weights=None, *, min_count=1, min_support=0, target="all", exclude_item=(), **filters
):
    """What `sqlmine.mine` should find in one group, as {sorted tuple: count}."""
    n = sum(weights) if weights else len(baskets)
    threshold = max(min_count, ceil(Fraction(str(min_support)) * n))
    baskets = [set(basket) - set(exclude_item) for basket in baskets]
    return select(condense(frequent(baskets, threshold, weights), target), **filters)
