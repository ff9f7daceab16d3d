"""Database reduction for bitmaps: with at most 64 live items, a row is one 64-bit mask."""

import numpy as np

from sqlmine.baskets.bitmaps import plan_classes
from sqlmine.baskets.rows import GOLDEN, fill, slots_for
from sqlmine.miners.lcm.kernels.frames import MAXIMAL, Frame, Search, allocate_bitmaps, renumber
from sqlmine.runtime.intrinsics import lowest_bit, popcount, span, span32
from sqlmine.runtime.jit import inline, step

_WORD_SCANS_PER_ROW = 96  # what reducing one row costs
_NARROWEST = 8


@inline
def repays_reduction(parent: Frame, tids: np.ndarray) -> bool:
    """Branches grow from one sibling to the next, so earlier ones tell what this one will cost."""
    if len(tids) <= _NARROWEST or parent.most_scans < 32:
        return False
    return parent.most_scans * len(tids) > _WORD_SCANS_PER_ROW * (_rows_in(tids) + len(tids))


@inline
def _rows_in(tids: np.ndarray) -> int:
    rows = 0
    for word in range(len(tids)):
        rows += popcount(tids[word])
    return rows


@inline
def _gather_bit(block: np.ndarray, bit: int) -> int:
    """One column of a bit matrix as a word: turns bitmaps into masks, and masks into bitmaps."""
    word = 0
    for place in range(len(block)):
        word |= ((block[place] >> bit) & 1) << place
    return word


@step
def reduce_by_masks(words: np.ndarray, search: Search, frame: Frame) -> None:
    """If there is room, give the frame narrower bitmaps: only its rows, with equal ones merged."""
    rows = _rows_in(span(words, frame.tids_at, frame.width))
    search.work += 16 * rows
    # Closed sets need only know which outside items are in all rows of a merged row.
    distinguishing = frame.alive if search.target == MAXIMAL else frame.inside
    most = min(rows, 1 << min(distinguishing, 40))
    # Work space lies beyond the new bitmaps, which merging can only make narrower.
    masks_at = frame.top + (frame.alive + 2) * (rows // 64 + 65)
    spare_at = masks_at + 2 * most
    if spare_at + max(slots_for(most) // 2 + 64, rows + 64 * 64) > search.soft_end:
        return
    masks, weights = span(words, masks_at, most), span(words, masks_at + most, most)
    merged = _merge_rows(words, frame, distinguishing, masks, weights, spare_at)

    classes = span(words, search.classes_at, 64)
    width = plan_classes(span(weights, 0, merged), classes)
    if not allocate_bitmaps(words, search, frame, width):
        return
    renumber(words, frame)

    placed = span(words, spare_at, 64 * width)
    fill(placed, 0)
    for row in range(merged):
        weight = weights[row]
        while weight:
            placed[classes[lowest_bit(weight)]] = masks[row]
            classes[lowest_bit(weight)] += 1
            weight &= weight - 1
    bits_at = frame.bits_at
    for word in range(width):
        for item in range(frame.alive):
            words[bits_at + item * width + word] = _gather_bit(span(placed, 64 * word, 64), item)


@inline
def _merge_rows(
    words: np.ndarray,
    frame: Frame,
    distinguishing: int,
    masks: np.ndarray,
    weights: np.ndarray,
    spare_at: int,
) -> int:
    """Collect the frame's rows as masks. Those equal in their first items keep their AND."""
    key, inside = (2 << (distinguishing - 1)) - 1, (2 << (frame.inside - 1)) - 1
    live = span(words, frame.live_at, frame.alive)
    block = span(words, spare_at, len(live))
    slots = span32(words, spare_at + 64, slots_for(len(masks)))
    fill(slots, 0)
    bits_at, width = frame.bits_at, frame.width
    merged = 0
    for word in range(width):
        tids = words[frame.tids_at + word]
        if not tids:
            continue
        weight = 1 << words[frame.shifts_at + word]
        for number in range(len(live)):
            block[number] = words[bits_at + live[number] * width + word]
        while tids:
            mask = _gather_bit(block, lowest_bit(tids))
            tids &= tids - 1
            if not mask & inside:
                continue
            digest = mask & key
            slot = (((digest ^ (digest >> 29)) * GOLDEN) >> 32) & (len(slots) - 1)
            while slots[slot] and (masks[slots[slot] - 1] ^ mask) & key:
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot]:
                masks[slots[slot] - 1] &= mask
                weights[slots[slot] - 1] += weight
            else:
                masks[merged], weights[merged] = mask, weight
                merged += 1
                slots[slot] = merged
    return merged
