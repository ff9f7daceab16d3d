"""The dense form: one bitmap of rows for each item, counted with popcount.

A frame shares the bitmaps of its parent, and adds only `tids`: the rows that hold its itemset.
"""

import numpy as np

from sqlmine.baskets.bitmaps import count_common, intersect
from sqlmine.baskets.rows import fill
from sqlmine.miners.lcm.kernels.frames import (
    ALL,
    MAXIMAL,
    Frame,
    Search,
    add_label,
    order_by_count,
    take,
    worth_extending,
)
from sqlmine.miners.lcm.kernels.masks import reduce_by_masks, repays_reduction
from sqlmine.runtime.intrinsics import span
from sqlmine.runtime.jit import inline, step, view

# Up to this width, counting an outside item costs little more than keeping it on trust.
_NARROW = 16


@view
def _bitmap(bits: np.ndarray, item: int) -> np.ndarray:
    """`bits` is a frame's first bitmap."""
    return span(bits, item * len(bits), len(bits))


@inline
def _covers(bitmap: np.ndarray, tids: np.ndarray) -> bool:
    """Stops at the first row that lacks the item, which is usually among the first few."""
    word = 0
    while word < len(tids) and not tids[word] & ~bitmap[word]:
        word += 1
    return word == len(tids)


@inline
def extend_dense(
    words: np.ndarray, search: Search, parent: Frame, position: int, child: Frame, width: int
) -> bool:
    """Find the child's closure and live items, and return whether the child is wanted."""
    bits, min_count, total = span(words, parent.bits_at, width), search.min_count, child.count
    siblings = span(words, parent.live_at, parent.alive)
    outside = span(
        siblings, position + 1, 0 if search.target == ALL else len(siblings) - position - 1
    )
    shifts = span(words, parent.shifts_at, width)
    child.added_at, child.overwritten = parent.bits_at + siblings[position] * width, 0
    if child.top + width <= search.soft_end or not search.depth:
        child.tids_at = take(child, width)
    else:
        parent.overwritten = 1
    tids = span(words, child.tids_at, width)
    intersect(span(words, parent.tids_at, width), span(words, child.added_at, width), tids)
    for item in outside:
        if _covers(_bitmap(bits, item), tids):
            # The closure gains an outside item, so another branch owns it and all below it.
            _account(search, 1, width)
            return False

    child.live_at, child.counts_at = take(child, len(siblings)), take(child, position)
    live, counts = span(words, child.live_at, len(siblings)), span(words, search.touched_at, 0)
    inside = 0
    for item in span(siblings, 0, position):
        count = count_common(tids, _bitmap(bits, item), shifts)
        if count == total:
            add_label(words, child, words[parent.labels_at + item])
        else:
            live[np.uint64(inside)], counts[np.uint64(item)] = item, count
            inside += count >= min_count
    _account(search, position + 1, width)
    child.alive = child.inside = inside
    order_by_count(words, child, counts)

    if search.target == MAXIMAL:
        if inside:
            _look_ahead(words, search, child, tids, shifts)
        if not child.inside:
            for item in outside:
                _account(search, 1, width)
                if count_common(tids, _bitmap(bits, item), shifts) >= min_count:
                    return False
            return True
    if worth_extending(search, child):
        reducing = repays_reduction(parent, tids)
        counting = reducing or search.target == MAXIMAL or width <= _NARROW
        alive = inside
        for item in outside:
            live[np.uint64(alive)] = item
            alive += not counting or count_common(tids, _bitmap(bits, item), shifts) >= min_count
        _account(search, len(outside) * counting, width)
        child.alive = alive
        if reducing and alive <= 64:
            reduce_by_masks(words, search, child)
    return search.target != MAXIMAL


@step
def restore_tids(words: np.ndarray, frames: np.ndarray, depth: int) -> None:
    """Where memory is short, a child works in its parent's `tids`. Compute them again."""
    tids = span(words, frames[depth].tids_at, frames[depth].width)
    fill(tids, -1)
    frames[depth].overwritten = 0
    while frames[depth].added_at:
        intersect(tids, span(words, frames[depth].added_at, len(tids)), tids)
        depth -= 1


@inline
def _look_ahead(
    words: np.ndarray, search: Search, frame: Frame, tids: np.ndarray, shifts: np.ndarray
) -> None:
    """Add inside items while the set stays frequent: no subset of that can be maximal.

    If they all fit, the frame becomes that one set.
    """
    live = span(words, frame.live_at, frame.inside)
    bits, together = span(words, frame.bits_at, len(tids)), span(words, frame.top, len(tids))
    count = words[frame.counts_at]
    intersect(tids, _bitmap(bits, live[0]), together)
    for position in range(1, len(live)):
        bitmap = _bitmap(bits, live[position])
        _account(search, 2, len(tids))
        count = count_common(together, bitmap, shifts)
        if count < search.min_count:
            frame.next = position - 1
            return
        intersect(together, bitmap, together)
    for item in live:
        add_label(words, frame, words[frame.labels_at + item])
    frame.count, frame.inside = count, 0
    intersect(together, together, tids)


@inline
def _account(search: Search, scans: int, width: int) -> None:
    search.scans += scans
    search.work += scans * (4 + (width >> 1))
