"""Rules with one item taken out of the antecedent, described without copying their items.

Both searches take this step. Growing consequents puts the item into the consequent, starting from
an itemset as a rule that concludes nothing. The redundancy check leaves the item out.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sqlmine.derive.rules.table import Prints
from sqlmine.runtime.arrays import from_lists, to_lists, to_numpy
from sqlmine.runtime.jit import Bytes, Int32s, ReadInt32s, inline, kernel

# The itemsets that a move stands for, called its sides.
ANTECEDENT = 0  # the antecedent without the item
CONSEQUENT = 1  # the consequent with the item
REMAINDER = 2  # antecedent and consequent together, without the item

# Lists are written in pieces of about this many codes: long itemsets have very many in their rules.
PIECE_CODES = 2**20


class RuleCandidates(NamedTuple):
    antecedent_offsets: ReadInt32s
    antecedents: ReadInt32s
    consequent_offsets: ReadInt32s
    consequents: ReadInt32s
    row: Int32s  # int32 by move, ascending: the rule
    item: Int32s  # int32 by move: the code that leaves its antecedent

    def select(self, chosen: np.ndarray | slice) -> Self:
        return self._replace(row=self.row[chosen], item=self.item[chosen])

    def column(self, rules: pa.RecordBatch, name: str) -> np.ndarray:
        """By move: an int64 column of its rule."""
        return to_numpy(rules[name], np.int64).take(self.row)

    def sizes(self, side: int) -> np.ndarray:
        antecedent, consequent = np.diff(self.antecedent_offsets), np.diff(self.consequent_offsets)
        by_side = (antecedent - 1, consequent + 1, antecedent + consequent - 1)
        return by_side[side].take(self.row)

    def marked_in_antecedent(self, marked: np.ndarray) -> np.ndarray:
        """By move: how many of the codes that stay in the antecedent are marked."""
        if not marked.any():
            return np.zeros(len(self.row), np.int8)
        places = np.flatnonzero(marked[self.antecedents])
        by_rule = np.diff(np.searchsorted(places, self.antecedent_offsets))
        return by_rule.take(self.row) - marked.take(self.item)

    def lists(self, side: int) -> pa.ListArray:
        offsets = np.zeros(len(self.row) + 1, np.int32)
        np.cumsum(self.sizes(side), out=offsets[1:])
        codes = np.empty(offsets[-1], np.int32)
        _write_side(self, side, codes)
        return to_lists(offsets, codes)

    def pieces(self, chosen: np.ndarray) -> Iterator[np.ndarray]:
        """The chosen positions, in runs whose lists fit a small buffer."""
        if len(chosen):
            longest = (
                np.diff(self.antecedent_offsets).max() + np.diff(self.consequent_offsets).max()
            )
            length = max(1, PIECE_CODES // int(longest))
            yield from (chosen[start : start + length] for start in range(0, len(chosen), length))


def list_candidates(rules: pa.RecordBatch, movable: np.ndarray) -> RuleCandidates:
    """Every move of a `movable` code that leaves something in the antecedent.

    Only codes above a rule's `last_moved` move, so each set of items leaves in one order only.
    """
    offsets, antecedents = from_lists(rules["antecedent"])
    row, item = np.empty((2, offsets[-1] - offsets[0]), np.int32)
    candidates = RuleCandidates(offsets, antecedents, *from_lists(rules["consequent"]), row, item)
    found = _list_moves(candidates, to_numpy(rules["last_moved"], np.int32), movable.view(np.uint8))
    return candidates.select(slice(found))


def fingerprints(candidates: RuleCandidates, side: int, code_prints: np.ndarray) -> np.ndarray:
    """By move: the XOR of the `code_prints` of one side's items."""
    prints = np.empty((len(candidates.row), 2), np.int64)
    _fingerprint_side(candidates, side, code_prints, prints)
    return prints


def list_fingerprints(itemsets: pa.ListArray, code_prints: np.ndarray) -> np.ndarray:
    prints = np.empty((len(itemsets), 2), np.int64)
    _fingerprint_lists(*from_lists(itemsets), code_prints, prints)
    return prints


@kernel
def _list_moves(candidates: RuleCandidates, last_moved: ReadInt32s, movable: Bytes) -> int:
    found = 0
    for row in range(len(last_moved)):
        start, stop = candidates.antecedent_offsets[row], candidates.antecedent_offsets[row + 1]
        if stop - start > 1:
            for position in range(start, stop):
                item = candidates.antecedents[position]
                candidates.row[found], candidates.item[found] = row, item
                found += movable[item] & (item > last_moved[row])
    return found


@kernel
def _write_side(candidates: RuleCandidates, side: int, codes: Int32s) -> None:
    written = 0
    for move in range(len(candidates.row)):
        row, item = candidates.row[move], candidates.item[move]
        first = written
        if side != CONSEQUENT:
            start, stop = candidates.antecedent_offsets[row], candidates.antecedent_offsets[row + 1]
            for position in range(start, stop - 1):
                here, following = (
                    candidates.antecedents[position],
                    candidates.antecedents[position + 1],
                )
                codes[written] = here if here < item else following
                written += 1
        if side != ANTECEDENT:
            for position in range(
                candidates.consequent_offsets[row], candidates.consequent_offsets[row + 1]
            ):
                _insert_sorted(codes, first, written, candidates.consequents[position])
                written += 1
        if side == CONSEQUENT:
            _insert_sorted(codes, first, written, item)
            written += 1


@inline
def _insert_sorted(codes: np.ndarray, start: int, stop: int, code: int) -> None:
    while stop > start and codes[stop - 1] > code:
        codes[stop] = codes[stop - 1]
        stop -= 1
    codes[stop] = code


@kernel
def _fingerprint_side(
    candidates: RuleCandidates, side: int, code_prints: Prints, prints: Prints
) -> None:
    row, low, high = -1, 0, 0
    for move in range(len(candidates.row)):
        if candidates.row[move] != row:
            row, low, high = candidates.row[move], 0, 0
            if side != CONSEQUENT:
                low, high = _fingerprint(
                    candidates.antecedent_offsets, candidates.antecedents, row, code_prints
                )
            if side != ANTECEDENT:
                other = _fingerprint(
                    candidates.consequent_offsets, candidates.consequents, row, code_prints
                )
                low, high = low ^ other[0], high ^ other[1]
        # XOR takes the item out of a set that has it, and adds it to one that has not.
        item = candidates.item[move]
        prints[move, 0], prints[move, 1] = low ^ code_prints[item, 0], high ^ code_prints[item, 1]


@kernel
def _fingerprint_lists(
    offsets: ReadInt32s, codes: ReadInt32s, code_prints: Prints, prints: Prints
) -> None:
    for row in range(len(prints)):
        prints[row, 0], prints[row, 1] = _fingerprint(offsets, codes, row, code_prints)


@inline
def _fingerprint(
    offsets: np.ndarray, codes: np.ndarray, row: int, code_prints: np.ndarray
) -> tuple[int, int]:
    low, high = 0, 0
    for position in range(offsets[row], offsets[row + 1]):
        low ^= code_prints[codes[position], 0]
        high ^= code_prints[codes[position], 1]
    return low, high
