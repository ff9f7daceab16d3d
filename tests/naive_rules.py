"""The definitions of rules, by brute force. Imports nothing from sqlmine."""

from fractions import Fraction
from functools import cache
from itertools import combinations
from math import comb

from tests import naive


def p_value(count, antecedent_count, consequent_count, n):
    """Fisher's exact test, one-sided, as a fraction."""
    ways = sum(
        comb(consequent_count, both) * comb(n - consequent_count, antecedent_count - both)
        for both in range(count, min(antecedent_count, consequent_count) + 1)
    )
    return Fraction(ways, comb(n, antecedent_count))


def proper_parts(items):
    return (part for size in range(1, len(items)) for part in combinations(items, size))


def rules(
    baskets,
    weights=None,
    *,
    min_confidence,
    min_lift=0,
    max_p_value=None,
    antecedent=(),
    consequent=(),
    max_consequent_size=1,
    non_redundant=False,
    **search,
):
    """One group's rules, as {(antecedent, consequent): (count, its count, the other's count)}."""
    n = sum(weights) if weights else len(baskets)

    @cache
    def count(items):
        return naive.count(baskets, items, weights)

    def confidence(body, head):
        return Fraction(count(tuple(sorted(body + head))), count(body))

    found = {}
    for itemset, total in naive.itemsets(baskets, weights, **search).items():
        for head in proper_parts(itemset):
            body = tuple(item for item in itemset if item not in head)
            if len(head) > max_consequent_size or (consequent and set(head) - set(consequent)):
                continue
            if antecedent and set(body) - set(antecedent):
                continue
            own, counts = confidence(body, head), (total, count(body), count(head))
            if own < Fraction(str(min_confidence)) or own * n / counts[2] < Fraction(str(min_lift)):
                continue
            if max_p_value is not None and p_value(*counts, n) > Fraction(str(max_p_value)):
                continue
            if non_redundant and any(confidence(part, head) >= own for part in proper_parts(body)):
                continue
            found[body, head] = counts
    return found


def recommendations(mined, basket, top=10, fill=False, **options):
    """[(item, antecedent, count, confidence, lift)] for a basket, from the baskets `mined`."""
    offers = [
        (head[0], list(body), count, Fraction(count, body_count), head_count)
        for (body, head), (count, body_count, head_count) in _rules_once(mined, **options).items()
        if len(head) == 1 and set(body) <= set(basket)
    ]
    offers.sort(key=lambda offer: (-offer[3], -offer[2], offer[0], len(offer[1]), offer[1]))
    if fill:
        frequent = naive.itemsets(mined, min_count=options["min_count"], max_size=1).items()
        for (item,), count in sorted(frequent, key=lambda pair: (-pair[1], pair[0])):
            offers.append((item, None, count, Fraction(count, len(mined)), count))
    best = {}
    for item, body, count, confidence, item_count in offers:
        if item not in basket:
            best.setdefault(item, (body, count, confidence, confidence * len(mined) / item_count))
    return [(item, *rule) for item, rule in best.items()][:top]


_rules_once = cache(rules)
