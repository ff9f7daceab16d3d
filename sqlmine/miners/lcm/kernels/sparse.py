"""The sparse form: sorted rows with weights, and each item's occurrences."""

import numpy as np

from sqlmine.baskets.bitmaps import fill_bitmaps, plan_classes
from sqlmine.baskets.merging import (
    project,
)
from sqlmine.baskets.rows import (
    DROPPED,
    Occurrences,
    Rows,
    fill,
    occurrence_deliver,
    row_items,
    slots_for,
)
from sqlmine.miners.lcm.kernels.frames import (
    ALL,
    CLOSED,
    MAXIMAL,
    OPTIONAL,
    Frame,
    Search,
    add_label,
    allocate_bitmaps,
    order_by_count,
    renumber,
    take,
)
from sqlmine.miners.lcm.kernels.tallies import count_of, tally_frequent
from sqlmine.runtime.intrinsics import indexes, popcount, span, span32
from sqlmine.runtime.jit import inline, step, view

# A row of bitmaps is at most this many times as wide as the items that it holds.
SPARSEST_BITMAPS = 32
_FEWEST_ROWS_TO_MERGE = 256


@view
def rows_of(words: np.ndarray, frame: Frame) -> Rows:
    offsets = span(words, frame.offsets_at, frame.row_count + 1)
    items = span32(words, frame.items_at, offsets[frame.row_count])
    return Rows(offsets, items, span(words, frame.weights_at, frame.row_count))


@view
def _occurrences(words: np.ndarray, frame: Frame, item: int) -> np.ndarray:
    start = words[frame.starts_at + item]
    return indexes(span32(words, frame.delivered_at, 0), start, words[frame.ends_at + item] - start)


@step
def count_extensions(
    words: np.ndarray, search: Search, parent: Frame, item: int, child: Frame
) -> tuple[bool, int]:
    """Count all items in the occurrences of `item`, to find the child's closure and live items.

    Returns whether the child is wanted, and a bound on the live items in its rows. A child of up
    to 64 baskets gets its bitmaps at once.
    """
    rows, occurrences = rows_of(words, parent), _occurrences(words, parent, item)
    in_bits = child.count <= 64 and child.top + 4 * parent.item_count + 8 <= search.soft_end
    tally = span(words, search.tally_at, item if search.target == ALL else parent.item_count)
    found = span(words, search.touched_at, 0)
    frequent, scanned = tally_frequent(rows, occurrences, tally, found, search.min_count, in_bits)
    search.work += scanned + 8 * len(occurrences)

    child.live_at, child.counts_at = take(child, frequent), take(child, frequent)
    in_closure = False
    cells = 0
    for other in span(found, 0, frequent):
        total, tally[other] = tally[other], 0
        count = count_of(total, in_bits)
        label = words[parent.labels_at + other]
        if count < child.count:
            words[child.live_at + child.alive] = other
            words[child.counts_at + child.alive] = total
            child.alive += 1
            child.inside += other < item
            cells += min(count, len(occurrences))
        elif other != item and not _holds(span(words, parent.cube_at, parent.length), label):
            if other < item:
                add_label(words, child, label)
            else:
                in_closure = True
    if in_closure:
        # The closure gains an outside item, so another branch owns it and all below it.
        child.inside = 0
    if in_bits and child.inside:
        _use_tallies_as_bitmaps(words, search, child)
    wanted = not in_closure and (search.target != MAXIMAL or child.alive == 0)
    return wanted, min(cells, scanned)


@inline
def _use_tallies_as_bitmaps(words: np.ndarray, search: Search, frame: Frame) -> None:
    frame.width, frame.added_at = 1, 0
    frame.bits_at, frame.counts_at = frame.counts_at, take(frame, frame.inside)
    frame.shifts_at, frame.tids_at = take(frame, 1), take(frame, 1)
    words[frame.shifts_at], words[frame.tids_at] = 0, -1
    renumber(words, frame)
    counts = span(words, search.touched_at, frame.inside)
    for item in range(len(counts)):
        counts[item] = popcount(words[frame.bits_at + item])
    order_by_count(words, frame, counts)


@inline
def _holds(cube: np.ndarray, label: int) -> bool:
    # Shared rows still hold the items that earlier levels added.
    low, high = 0, len(cube)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if cube[middle] | OPTIONAL < label else (low, middle)
    return low < len(cube) and cube[low] | OPTIONAL == label | OPTIONAL


@step
def descend_sparse(
    words: np.ndarray, search: Search, parent: Frame, item: int, child: Frame, cells: int
) -> bool:
    """Give the child its conditional database. Fails only for a root that has no room."""
    occurrences = _occurrences(words, parent, item)
    if child.top + 5 * len(occurrences) + cells + 4 * child.alive + 16 > search.soft_end:
        if search.depth:
            _right_first_sweep(words, parent, occurrences, item)
        return search.depth > 0
    _reduce_database(words, search, parent, occurrences, child, cells)
    rows = rows_of(words, child)
    if child.alive * child.row_count <= SPARSEST_BITMAPS * len(rows.items):
        classes = span(words, search.classes_at, 64)
        width = plan_classes(rows.weights, classes)
        if allocate_bitmaps(words, search, child, width):
            bits = span(words, child.bits_at, child.alive * width)
            fill(bits, 0)
            fill_bitmaps(rows, classes, bits, width)
            counts, child.counts_at = span(words, child.counts_at, 0), take(child, child.inside)
            order_by_count(words, child, counts)
            return True
    child.starts_at, child.ends_at = take(child, child.alive), take(child, child.alive)
    child.delivered_at = take(child, len(rows.items) // 2 + 1)
    delivered = Occurrences(
        span(words, child.starts_at, child.alive),
        span(words, child.ends_at, child.alive),
        span32(words, child.delivered_at, len(rows.items)),
    )
    occurrence_deliver(rows, delivered, False)
    return True


@inline
def _reduce_database(
    words: np.ndarray,
    search: Search,
    parent: Frame,
    occurrences: np.ndarray,
    child: Frame,
    cells: int,
) -> None:
    """Copy the occurrences with only the live items, numbered afresh; equal rows become one."""
    recode = span32(words, search.recode_at, parent.item_count)
    live = span(words, child.live_at, child.alive)
    for number in range(len(live)):
        recode[live[number]] = number
    most = len(occurrences)
    child.offsets_at, child.weights_at = take(child, most + 1), take(child, most)
    child.items_at = take(child, cells // 2 + 1)
    out = Rows(
        span(words, child.offsets_at, most + 1),
        span32(words, child.items_at, cells + 1),
        span(words, child.weights_at, most),
    )
    slots = span32(words, child.top, slots_for(most) if most >= _FEWEST_ROWS_TO_MERGE else 0)
    fill(slots, 0)
    tails = search.target == CLOSED and len(slots) > 0
    last_in_key = live[child.inside - 1] if tails else live[-1]
    child.row_count = project(
        rows_of(words, parent), occurrences, recode, last_in_key, child.inside, tails, out, slots
    )
    child.top = child.items_at + out.offsets[child.row_count] // 2 + 1
    for item in live:
        recode[item] = DROPPED
    renumber(words, child)


@inline
def _right_first_sweep(
    words: np.ndarray, parent: Frame, occurrences: np.ndarray, item: int
) -> None:
    """Deliver into the lists of the items before `item`, whose branches are finished."""
    rows, delivered = rows_of(words, parent), span32(words, parent.delivered_at, 0)
    ends = span(words, parent.ends_at, item)
    for other in range(item):
        ends[other] = words[parent.starts_at + other]
    for row in occurrences:
        for other in row_items(rows, row):
            if other >= item:
                break
            delivered[ends[other]] = row
            ends[other] += 1
