"""Associations and contrasts by their definitions. Imports nothing from sqlmine.

A basket is a `Basket`; `groups` maps each group's key to its baskets.
"""

import math
from collections import defaultdict
from itertools import combinations
from typing import NamedTuple


class Basket(NamedTuple):
    values: dict  # by item
    customer: object = None


def band(size):
    digits = f"{size:b}"
    return int(digits[:3].ljust(len(digits), "0"), 2)


def holding(baskets, itemset):
    return [basket for basket in baskets if set(itemset) <= basket.values.keys()]


def split_test(baskets, one, other, size):
    """Expected count and evidence. `one` and `other` tell whether a basket has each part."""
    bands = defaultdict(list)
    for basket in baskets:
        bands[band(len(basket.values))].append((one(basket), other(basket)))
    count = sum(a and b for pairs in bands.values() for a, b in pairs)
    mean = variance = 0
    for pairs in (pairs for each, pairs in bands.items() if each >= size):
        n, a, b = len(pairs), sum(a for a, _ in pairs), sum(b for _, b in pairs)
        mean += a * b / n
        variance += a * b * (n - a) * (n - b) / (n**2 * (n - 1)) if n > 1 else 0
    excess = count - mean
    if excess <= 0 or variance <= 0:
        return mean, 0
    return mean, (variance + excess) * math.log(1 + excess / variance) - excess


def has(part):
    return lambda basket: all(item in basket.values for item in part)


def verdict(groups, mined, itemset, holders, expected, evidence, by_customer):
    """The columns that both relations share, or None if the evidence is too weak."""
    items = {item for baskets in groups.values() for basket in baskets for item in basket.values}
    customers = None
    if by_customer:
        named = [basket.customer for basket in holders]
        customers = len(set(named) - {None}) + named.count(None)
        evidence *= customers / len(holders)
    tests = len(mined) * math.comb(len(items), len(itemset)) * 2 ** len(itemset)
    if evidence < math.log(tests / 0.05):
        return None
    row = {"count": len(holders), "expected": expected, "strength": len(holders) / expected}
    return row | {"evidence": evidence, "customers": customers}


def associations(groups, mined, by_customer=False, valued=False):
    """{(group, itemset): columns}. `mined` has the reported itemsets of each mined group.

    `part_of` is the set of the itemsets that may be named, since evidence may tie.
    """
    found = {}
    for group, itemsets in mined.items():
        for itemset in (each for each in itemsets if 2 <= len(each) <= 8):
            parts = [part for n in range(1, len(itemset)) for part in combinations(itemset, n)]
            tests = [
                split_test(groups[group], has(part), has(set(itemset) - set(part)), len(itemset))
                for part in parts
                if itemset[0] in part
            ]
            holders = holding(groups[group], itemset)
            expected, evidence = max(mean for mean, _ in tests), min(each for _, each in tests)
            if row := verdict(groups, mined, itemset, holders, expected, evidence, by_customer):
                value = sum(basket.values[item] or 0 for basket in holders for item in itemset)
                row["value"] = value if valued else None
                row["excess_value"] = value * (1 - expected / len(holders)) if valued else None
                found[group, itemset] = row
    for (group, itemset), row in found.items():
        wholes = {
            whole: other["evidence"]
            for (its_group, whole), other in found.items()
            if its_group == group
            and set(itemset) < set(whole)
            and 2 * other["count"] >= row["count"]
        }
        best = {whole for whole in wholes if math.isclose(wholes[whole], max(wholes.values()))}
        row["part_of"] = best or {None}
    return found


def contrasts(groups, mined, by_customer=False):
    everything = [basket for baskets in groups.values() for basket in baskets]
    found = {}
    for group, itemsets in mined.items():
        own = set(map(id, groups[group]))
        for itemset in (each for each in itemsets if len(each) <= 8):
            test = split_test(
                everything, has(itemset), lambda b, own=own: id(b) in own, len(itemset)
            )
            holders = holding(groups[group], itemset)
            if row := verdict(groups, mined, itemset, holders, *test, by_customer):
                row["other_count"] = len(holding(everything, itemset)) - len(holders)
                row["other_support"] = row["other_count"] / (len(everything) - len(groups[group]))
                found[group, itemset] = row
    return found
