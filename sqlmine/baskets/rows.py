"""Weighted rows of item numbers in flat arrays, and the operations that all steps share."""

from typing import NamedTuple

import numpy as np

from sqlmine.runtime.intrinsics import indexes, prefetch
from sqlmine.runtime.jit import Int32s, Int64s, inline, kernel, step, view

DROPPED = -1
GOLDEN = -0x61C8864680B583EB  # 2**64 divided by the golden ratio: multiplying by it spreads bits


class Rows(NamedTuple):
    offsets: Int64s  # row r is items[offsets[r] : offsets[r + 1]], and offsets[0] is 0
    items: Int32s
    weights: Int64s


class Occurrences(NamedTuple):
    """The paper's J: item i occurs in the rows listed in rows[starts[i] : ends[i]]."""

    starts: Int64s
    ends: Int64s
    rows: Int32s


def empty_rows(rows: int, items: int) -> Rows:
    offsets = np.empty(rows + 1, np.int64)
    offsets[0] = 0
    return Rows(offsets, np.empty(items, np.int32), np.empty(rows, np.int64))


def first_rows(rows: Rows, count: int) -> Rows:
    return Rows(rows.offsets[: count + 1], rows.items[: rows.offsets[count]], rows.weights[:count])


def slice_rows(rows: Rows, first: int, end: int) -> Rows:
    offsets = rows.offsets[first : end + 1]
    return Rows(offsets - offsets[0], rows.items[offsets[0] : offsets[-1]], rows.weights[first:end])


def select_rows(rows: Rows, chosen: np.ndarray) -> Rows:
    """The rows for which a boolean array is true."""
    lengths = np.diff(rows.offsets)
    offsets = np.concatenate([[0], np.cumsum(lengths[chosen])])
    return Rows(offsets, rows.items[np.repeat(chosen, lengths)], rows.weights[chosen])


def count_marked(rows: Rows, marked: np.ndarray) -> np.ndarray:
    """For each row, the number of its items for which a boolean array is true."""
    return np.diff(np.searchsorted(np.flatnonzero(marked[rows.items]), rows.offsets))


def last_items(rows: Rows) -> np.ndarray:
    return rows.items[rows.offsets[1:] - 1]


def occurrences_of(rows: Rows, item_count: int) -> Occurrences:
    starts, ends = np.empty(item_count, np.int64), np.empty(item_count, np.int64)
    occurrences = Occurrences(starts, ends, np.empty(len(rows.items), np.int32))
    occurrence_deliver(rows, occurrences, False)
    return occurrences


@step
def slots_for(entries: int) -> int:
    """The size of a hash table that stays at most half full."""
    slots = 16
    while slots < 2 * entries:
        slots *= 2
    return slots


@view
def row_items(rows: Rows, row: int) -> np.ndarray:
    start = rows.offsets[row]
    return indexes(rows.items, start, rows.offsets[row + 1] - start)


@inline
def look_ahead_in_memory(rows: Rows, occurrences: np.ndarray, place: int) -> None:
    """Occurrences lie far apart, so ask for the coming ones before they are needed."""
    if place + 16 < len(occurrences):
        prefetch(rows.offsets, occurrences[place + 16])
        prefetch(rows.weights, occurrences[place + 16])
        start = rows.offsets[occurrences[place + 8]]
        prefetch(rows.items, start)
        prefetch(rows.items, start + 15)  # a row seldom lies in one cache line


@inline
def fill(array: np.ndarray, value: int) -> None:
    for position in range(len(array)):
        array[position] = value


@kernel
def tally(rows: Rows, first_item: int, counts: Int64s) -> None:
    """Add each row's weight to its items' counts, for the items from `first_item` that fit."""
    for row in range(len(rows.weights)):
        weight = rows.weights[row]
        for item in row_items(rows, row):
            if 0 <= item - first_item < len(counts):
                counts[item - first_item] += weight


@kernel
def occurrence_deliver(rows: Rows, occurrences: Occurrences, last_only: bool) -> None:
    """List each row under all of its items in one scan, or only under its last item."""
    ends = occurrences.ends
    fill(ends, 0)
    if last_only:
        for row in range(len(rows.weights)):
            ends[rows.items[rows.offsets[row + 1] - 1]] += 1
    else:
        for item in indexes(rows.items, 0, rows.offsets[len(rows.weights)]):
            ends[item] += 1
    total = 0
    for item in range(len(ends)):
        occurrences.starts[item] = total
        total += ends[item]
        ends[item] = occurrences.starts[item]
    for row in range(len(rows.weights)):
        end = rows.offsets[row + 1]
        start = end - 1 if last_only else rows.offsets[row]
        for item in indexes(rows.items, start, end - start):
            occurrences.rows[ends[item]] = row
            ends[item] += 1
