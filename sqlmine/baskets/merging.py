"""Making equal rows one while they are written, through a hash table of row numbers.

A row is a key and then a tail, which may be empty. Rows merge if their keys are equal, and keep
what their tails have in common: a closed set needs no more of the items that cannot extend it.
"""

import numpy as np

from sqlmine.baskets.rows import (
    DROPPED,
    GOLDEN,
    Occurrences,
    Rows,
    first_rows,
    look_ahead_in_memory,
    occurrences_of,
    row_items,
    slots_for,
)
from sqlmine.runtime.intrinsics import indexes, span
from sqlmine.runtime.jit import Int32s, Int64s, inline, kernel, step

# Above all items. It fills the end of a tail that has lost some.
GAP = 2**31 - 1


def sorted_and_merged(rows: Rows, item_count: int) -> Rows:
    """Sort the items of each row, and make equal rows one. Overwrites `rows`."""
    _write_back(occurrences_of(rows, item_count), rows.offsets[:-1].copy(), rows.items)
    return merged(rows)


def merged(rows: Rows) -> Rows:
    """Make equal rows one, given that their items are sorted. Overwrites `rows`."""
    slots = np.zeros(slots_for(len(rows.weights)), np.int32)
    return first_rows(rows, _merge_equal(rows, slots))


@inline
def item_hash(item: int) -> int:
    """The hash of a key is the sum of these, which its writer adds up on the way."""
    spread = (item + 1) * GOLDEN
    return spread * (spread >> 32)


@inline
def find_row(
    rows: Rows, count: int, key_end: int, first_in_tail: int, digest: int, slots: np.ndarray
) -> int:
    """The row that has the key just written after `count` rows. If that is new, it is `count`."""
    if len(slots):
        start = rows.offsets[np.uint64(count)]
        key = indexes(rows.items, start, key_end - start)
        slot = np.uint64((digest >> 32) & (len(slots) - 1))
        while slots[slot]:
            if _has_key(row_items(rows, slots[slot] - 1), key, first_in_tail):
                return slots[slot] - 1
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[slot] = count + 1
    return count


@inline
def _has_key(row: np.ndarray, key: np.ndarray, first_in_tail: int) -> bool:
    if len(row) < len(key):
        return False
    position = 0
    while position < len(key) and row[position] == key[position]:
        position += 1
    return position == len(key) and (len(row) == position or row[position] >= first_in_tail)


@inline
def needs_tail(rows: Rows, count: int, found: int, key_end: int) -> bool:
    """After a few merges most tails are empty, and further ones need not be read."""
    tail = rows.offsets[found] + key_end - rows.offsets[count]
    return found == count or (tail < rows.offsets[found + 1] and rows.items[tail] != GAP)


@inline
def add_row(rows: Rows, count: int, found: int, key_end: int, end: int, weight: int) -> int:
    """Finish the row just written, or merge it into the one `found`. Returns the new count."""
    if found == count:
        rows.offsets[count + 1], rows.weights[count] = end, weight
        return count + 1
    rows.weights[found] += weight
    kept = rows.offsets[found] + key_end - rows.offsets[count]
    for place in range(kept, rows.offsets[found + 1]):
        item = rows.items[np.uint64(place)]
        if item == GAP:
            break
        rows.items[np.uint64(place)] = GAP
        while key_end < end and rows.items[np.uint64(key_end)] < item:
            key_end += 1
        if key_end < end and rows.items[np.uint64(key_end)] == item:
            rows.items[np.uint64(kept)] = item
            kept += 1
    return count


@step
def close_gaps(rows: Rows, first: int, count: int, last_item: int) -> None:
    """Shorten the rows from `first`. Unless `last_item` is GAP, it takes each row's last gap."""
    start = end = rows.offsets[first]
    for row in range(first, count):
        stop = rows.offsets[row + 1]
        for item in span(rows.items, start, stop - start):
            rows.items[np.uint64(end)] = item
            end += item != GAP
        if last_item != GAP:
            rows.items[np.uint64(end)] = last_item
            end += 1
        rows.offsets[row + 1], start = end, stop


@step
def project(
    rows: Rows,
    occurrences: np.ndarray,
    recode: np.ndarray,
    last_in_key: int,
    inside: int,
    tails: bool,
    out: Rows,
    slots: np.ndarray,
) -> int:
    """Recode and merge the occurrences that have an item with a new number below `inside`.

    Items after `last_in_key` are left out, unless they are kept as `tails`.
    """
    count = out.offsets[0] = 0
    for place in range(len(occurrences)):
        look_ahead_in_memory(rows, occurrences, place)
        start = end = out.offsets[count]
        items, digest, read = row_items(rows, occurrences[place]), 0, 0
        for item in items:
            if item > last_in_key:
                break
            number = out.items[np.uint64(end)] = recode[item]
            kept = number != DROPPED
            read, end, digest = read + 1, end + kept, digest + item_hash(item) * kept
        if end == start or out.items[start] >= inside:
            continue
        key_end, found = end, find_row(out, count, end, inside if tails else GAP, digest, slots)
        if tails and needs_tail(out, count, found, key_end):
            for item in span(items, read, len(items) - read):
                number = out.items[np.uint64(end)] = recode[item]
                end += number != DROPPED
        count = add_row(out, count, found, key_end, end, rows.weights[occurrences[place]])
    if tails:
        close_gaps(out, 0, count, GAP)
    return count


@kernel
def _write_back(occurrences: Occurrences, cursors: Int64s, items: Int32s) -> None:
    # Handing the items back in ascending order sorts all rows in linear time.
    for item in range(len(occurrences.starts)):
        start = occurrences.starts[item]
        for row in indexes(occurrences.rows, start, occurrences.ends[item] - start):
            items[cursors[row]] = item
            cursors[row] += 1


@kernel
def _merge_equal(rows: Rows, slots: Int32s) -> int:
    count = start = 0
    for row in range(len(rows.weights)):
        stop, end, digest = rows.offsets[row + 1], rows.offsets[count], 0
        for item in span(rows.items, start, stop - start):
            rows.items[np.uint64(end)] = item
            digest += item_hash(item)
            end += 1
        found = find_row(rows, count, end, GAP, digest, slots)
        count = add_row(rows, count, found, end, end, rows.weights[row])
        start = stop
    return count
