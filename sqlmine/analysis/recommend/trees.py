"""Prefix trees of antecedents, and the search for each basket's best rules in them.

A rule is known by its number, and a lower number is a better rule.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.runtime.arrays import from_lists, to_lists, to_numpy
from sqlmine.runtime.intrinsics import indexes, span
from sqlmine.runtime.jit import Int32s, ReadInt32s, ReadInt64s, inline, kernel
from sqlmine.sources.batches import list_offsets

NO_RULE = 2**31 - 1
# What an item has in place of its best rule, if it cannot be recommended.
_IN_BASKET, _LISTED = -2, -1
# With more children than this for each item of the basket, a binary search beats a scan.
_SCANNED_PER_ITEM = 16


class Tree(NamedTuple):
    """Node 0 has a child for each group, and a path below that spells an antecedent.

    Nodes are numbered level by level, so a node's children end where those of the next begin.
    """

    label: ReadInt32s  # by node: its group or item, ascending among siblings
    first_child: ReadInt32s
    first_rule: ReadInt32s  # a position in `rules`
    best_rule: ReadInt32s  # at the node or below it
    rules: ReadInt32s  # node by node, ascending
    consequents: ReadInt32s  # beside `rules`


TREE = pa.schema(dict.fromkeys(Tree._fields, pa.list_(pa.int32())))


class Baskets(NamedTuple):
    offsets: ReadInt64s
    items: ReadInt64s  # in any order and with repeats; negative if the rules know no such item
    groups: ReadInt32s


class Lists(NamedTuple):
    """Each basket's recommendations so far, in an equal share of the first two arrays."""

    items: Int32s
    rules: Int32s
    lengths: Int32s


def build_tree(rules: pa.RecordBatch) -> pa.RecordBatch:
    """The arrays of a `Tree` as one row of lists, which can wait in a scratch file."""
    offsets = list_offsets(rules["antecedent"])
    sizes, node = np.diff(offsets), np.zeros(len(rules), np.int64)
    items = _rarest_first(to_numpy(rules["antecedent"].flatten(), np.int32), sizes)
    deeper, labels = np.arange(len(rules)), to_numpy(rules["group"], np.int32)
    edges, best, nodes = [np.array([-1 << 32])], [np.zeros(1, np.int64)], 1
    for depth in range(sizes.max() + 1):
        level, first, child = np.unique(
            node[deeper] << 32 | labels, return_index=True, return_inverse=True
        )
        edges.append(level)
        best.append(deeper[first])
        node[deeper], nodes = nodes + child, nodes + len(level)
        deeper = deeper[sizes[deeper] > depth]
        labels = items[offsets[deeper] + depth]
    parent, label = np.divmod(np.concatenate(edges), 2**32)
    by_node, bounds = np.argsort(node, kind="stable"), np.arange(nodes + 1)
    tree = Tree(
        label=label,
        first_child=np.searchsorted(parent, bounds),
        first_rule=np.searchsorted(node[by_node], bounds),
        best_rule=np.concatenate(best),
        rules=by_node,
        consequents=to_numpy(rules["item"], np.int32)[by_node],
    )
    lists = [to_lists(np.array([0, len(a)], np.int32), a.astype(np.int32)) for a in tree]
    return pa.record_batch(lists, schema=TREE)


def _rarest_first(items: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The antecedents' items in an order that lets a basket enter few branches, all narrow."""
    by_rarity = np.argsort(np.bincount(items), kind="stable")
    keys = np.repeat(np.arange(len(sizes)) << 32, sizes) | np.argsort(by_rarity)[items]
    return by_rarity[np.sort(keys) & 2**32 - 1]


def extend_lists(stored: pa.RecordBatch, baskets: Baskets, lists: Lists, items: int) -> None:
    """Add to each list what a tree has for it. Its rules must be worse than the lists' own."""
    tree = Tree(*(from_lists(column)[1] for column in stored.columns))
    rule_of, held = np.full(items, NO_RULE, np.int32), np.empty(items, np.int32)
    _extend_lists(tree, baskets, lists, rule_of, held, np.empty(len(tree.label), np.int32))


@kernel
def _extend_lists(
    tree: Tree, baskets: Baskets, lists: Lists, rule_of: Int32s, held: Int32s, stack: Int32s
) -> None:
    top = len(lists.items) // len(lists.lengths)
    for basket in range(len(lists.lengths)):
        length, stack[0] = lists.lengths[basket], _child(tree, 0, baskets.groups[basket])
        if length == top or stack[0] < 0:
            continue
        items, size = span(lists.items, basket * top, top), 0
        for item in span(items, 0, length):
            rule_of[item] = _LISTED
        for place in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            item = baskets.items[place]
            if item >= 0 and rule_of[item] != _IN_BASKET:
                rule_of[item], held[size] = _IN_BASKET, item
                size += 1
        rules = span(lists.rules, basket * top + length, top - length)
        offers = span(items, length, top - length)
        length += _search(tree, span(held, 0, size), rule_of, stack, rules, offers)
        lists.lengths[basket] = length
        for item in span(items, 0, length):
            rule_of[item] = NO_RULE
        for item in span(held, 0, size):
            rule_of[item] = NO_RULE


@inline
def _search(
    tree: Tree,
    basket: np.ndarray,
    rule_of: np.ndarray,
    stack: np.ndarray,
    rules: np.ndarray,
    items: np.ndarray,
) -> int:
    """List the best rules below `stack[0]`, one an item, with their items. Returns their number.

    Once the list is full, a subtree whose best rule is worse than its last one is passed over.
    """
    found, last, waiting = 0, NO_RULE, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        if tree.best_rule[node] > last:
            continue
        start, count = tree.first_rule[node], tree.first_rule[node + 1] - tree.first_rule[node]
        for place, item in enumerate(indexes(tree.consequents, start, count), start):
            rule = tree.rules[place]
            if rule > last:
                break
            if rule < rule_of[item]:
                found = _insert(rule, item, rule_of, rules, items, found)
                last = rules[found - 1] if found == len(rules) else NO_RULE
        first, stop = tree.first_child[node], tree.first_child[node + 1]
        if stop - first <= _SCANNED_PER_ITEM * len(basket):
            for child, label in enumerate(indexes(tree.label, first, stop - first), first):
                if rule_of[label] == _IN_BASKET:
                    stack[waiting] = child
                    waiting += 1
        else:
            for item in basket:
                stack[waiting] = _child(tree, node, item)
                waiting += stack[waiting] >= 0
    return found


@inline
def _insert(
    rule: int, item: int, rule_of: np.ndarray, rules: np.ndarray, items: np.ndarray, found: int
) -> int:
    """The rule takes the place of its item's earlier one, or a free place, or the last one."""
    place = found - 1
    if rule_of[item] != NO_RULE:
        while items[place] != item:
            place -= 1
    elif found < len(rules):
        place, found = found, found + 1
    else:
        rule_of[items[place]] = NO_RULE
    while place and rules[place - 1] > rule:
        rules[place], items[place] = rules[place - 1], items[place - 1]
        place -= 1
    rules[place], items[place], rule_of[item] = rule, item, rule
    return found


@inline
def _child(tree: Tree, node: int, label: int) -> int:
    """The node's child with this label, or -1."""
    child = tree.first_child[node]
    left = tree.first_child[node + 1] - child
    while left > 1:
        child += (left >> 1) * (tree.label[child + (left >> 1)] <= label)
        left -= left >> 1
    return child if left and tree.label[child] == label else -1
