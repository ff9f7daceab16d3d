"""The sparse form: sorted rows with weights, and each item's occurrences."""

import numpy as np

from sqlmine.baskets.rows import (
    DROPPED,
    Occurrences,
    Rows,
    add_row,
    fill,
    item_hash,
    occurrence_deliver,
    row_items,
    slots_for,
)
from sqlmine.lcm.kernels.frames import (
    ALL,
    MAXIMAL,
    OPTIONAL,
    Frame,
    Search,
    add_label,
    order_by_count,
    sort,
    take,
)
from sqlmine.lcm.kernels.layout import allocate_bitmaps, fill_bitmaps, plan_classes
from sqlmine.runtime.intrinsics import indexes, prefetch, span, span32
from sqlmine.runtime.jit import inline, step, view

# A row of bitmaps is at most this many times as wide as the items that it holds.
SPARSEST_BITMAPS = 32
_FEWEST_ROWS_TO_MERGE = 256
_NO_STOP = 2**31


@view
def rows_of(words: np.ndarray, frame: Frame) -> Rows:
    offsets = span(words, frame.offsets_at, frame.row_count + 1)
    items = span32(words, frame.items_at, offsets[frame.row_count])
    return Rows(offsets, items, span(words, frame.weights_at, frame.row_count))


@view
def _occurrences(words: np.ndarray, frame: Frame, item: int) -> np.ndarray:
    start = words[frame.starts_at + item]
    return indexes(span32(words, frame.delivered_at, 0), start, words[frame.ends_at + item] - start)


@inline
def look_ahead_in_memory(rows: Rows, occurrences: np.ndarray, place: int) -> None:
    """Occurrences lie far apart, so ask for the coming ones before they are needed."""
    if place + 16 < len(occurrences):
        prefetch(rows.offsets, occurrences[place + 16])
        prefetch(rows.weights, occurrences[place + 16])
        start = rows.offsets[occurrences[place + 8]]
        prefetch(rows.items, start)
        prefetch(rows.items, start + 15)  # a row seldom lies in one cache line


@step
def count_extensions(
    words: np.ndarray, search: Search, parent: Frame, item: int, child: Frame
) -> tuple[bool, int]:
    """Count all items in the occurrences of `item`, to find the child's closure and live items.

    Returns whether the child is wanted, and a bound on the live items in its rows.
    """
    rows, occurrences = rows_of(words, parent), _occurrences(words, parent, item)
    tally = span(words, search.tally_at, parent.item_count)
    touched = span(words, search.touched_at, parent.item_count + 1)
    stop = item if search.target == ALL else _NO_STOP
    seen = scanned = 0
    for place in range(len(occurrences)):
        look_ahead_in_memory(rows, occurrences, place)
        weight = rows.weights[occurrences[place]]
        for other in row_items(rows, occurrences[place]):
            if other >= stop:
                break
            touched[np.uint64(seen)] = other
            seen += tally[other] == 0
            tally[other] += weight
            scanned += 1
    search.work += scanned + 8 * len(occurrences)

    frequent = 0
    for other in span(touched, 0, seen):
        if tally[other] >= search.min_count and other != item:
            touched[frequent] = other
            frequent += 1
        else:
            tally[other] = 0
    sort(span(touched, 0, frequent))
    child.live_at, child.counts_at = take(child, frequent), take(child, frequent)
    in_closure = False
    cells = 0
    for other in span(touched, 0, frequent):
        count, tally[other] = tally[other], 0
        label = words[parent.labels_at + other]
        if count < child.count:
            words[child.live_at + child.alive] = other
            words[child.counts_at + child.alive] = count
            child.alive += 1
            child.inside += other < item
            cells += min(count, len(occurrences))
        elif not _holds(span(words, parent.cube_at, parent.length), label):
            if other < item:
                add_label(words, child, label)
            else:
                in_closure = True
    if in_closure:
        # The closure gains an outside item, so another branch owns it and all below it.
        child.inside = 0
    wanted = not in_closure and (search.target != MAXIMAL or child.alive == 0)
    return wanted, min(cells, scanned)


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
    if child.top + 5 * len(occurrences) + cells + 3 * child.alive + 16 > search.soft_end:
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
            tally = span(words, search.tally_at, child.inside)
            for other in range(child.inside):
                tally[other] = words[child.counts_at + other]
            order_by_count(words, search, child)
            fill(tally, 0)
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
    child.labels_at, child.item_count = take(child, child.alive), child.alive
    for number in range(len(live)):
        recode[live[number]] = number
        words[child.labels_at + number] = words[parent.labels_at + live[number]]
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
    child.row_count = project(
        rows_of(words, parent), occurrences, recode, live[-1] + 1, child.inside, out, slots
    )
    child.top = child.items_at + out.offsets[child.row_count] // 2 + 1
    for number in range(len(live)):
        recode[live[number]] = DROPPED
        live[number] = number


@step
def project(
    rows: Rows,
    occurrences: np.ndarray,
    recode: np.ndarray,
    stop: int,
    inside: int,
    out: Rows,
    slots: np.ndarray,
) -> int:
    """Write the recoded items below `stop` of each occurrence that has one below `inside`."""
    count = out.offsets[0] = 0
    for place in range(len(occurrences)):
        look_ahead_in_memory(rows, occurrences, place)
        start = end = out.offsets[count]
        digest = 0
        for item in row_items(rows, occurrences[place]):
            if item >= stop:
                break
            out.items[np.uint64(end)] = recode[item]
            kept = recode[item] != DROPPED
            end, digest = end + kept, digest + item_hash(item) * kept
        if end > start and out.items[start] < inside:
            count = add_row(out, count, end, rows.weights[occurrences[place]], digest, slots)
    return count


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
