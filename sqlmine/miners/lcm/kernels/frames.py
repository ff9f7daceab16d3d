"""The state of the search: an explicit stack of frames over one array of 64-bit words.

A frame is an itemset X with its conditional database. Its live items are those still frequent
with X. The first of them are *inside*: X may be extended by them. The rest are *outside*: other
branches own them, but they decide whether a set is closed or maximal. Extending X by its live
item at some position keeps the items before that position inside, and puts the others outside.

A label is twice an item's code, plus OPTIONAL if a perfect extension by it may be left out.
"""

from typing import Annotated, Any

import numpy as np

from sqlmine.baskets.bitmaps import write_shifts
from sqlmine.baskets.rows import fill
from sqlmine.runtime.intrinsics import span
from sqlmine.runtime.jit import Array, inline, step

ALL, CLOSED, MAXIMAL = 0, 1, 2
TARGETS = {"all": ALL, "closed": CLOSED, "maximal": MAXIMAL}
OPTIONAL = 1


def _record(*names: str) -> np.dtype:
    return np.dtype([(name, np.int64) for name in names], align=True)


# Fields that end in _at are positions in the words.
FRAME = _record(
    # The itemset: `length` ascending labels, of which `size` are not optional.
    *("cube_at", "length", "size", "count"),
    # In a thinned search, the frame stands for 2**doublings like it.
    "doublings",
    # Its live items: their numbers in the database, and their counts.
    *("live_at", "counts_at", "alive", "inside", "next"),
    # The database, which a frame may share with its parent. It is sparse if `width` is 0.
    *("labels_at", "item_count", "width"),
    *("row_count", "offsets_at", "weights_at", "items_at", "starts_at", "ends_at", "delivered_at"),
    *("bits_at", "shifts_at", "tids_at"),
    # The bitmap of the item that the frame added, or 0; and whether a child overwrote `tids`.
    *("added_at", "overwritten"),
    # The first free word, and how many bitmaps the costliest child so far has scanned.
    *("top", "most_scans", "scans_mark"),
)
SEARCH = _record(
    *("target", "min_size", "max_size", "min_count", "longest"),
    *("depth", "roots_done", "group", "work", "scans", "thinning", "lot"),
    # Work space: a count, a list entry and a new number for each item; a slot for each weight bit.
    *("tally_at", "touched_at", "recode_at", "classes_at"),
    # Databases end before `soft_end`, which leaves the words up to `end` for lists of items.
    *("soft_end", "end"),
    # Found cubes wait here, each as its count, its length and its labels.
    *("cubes_at", "cubes_top", "cubes_end"),
)
type Frame = Any
type Search = Any
Frames = Annotated[np.ndarray, Array(FRAME)]
Searches = Annotated[np.ndarray, Array(SEARCH)]


@inline
def take(frame: Frame, count: int) -> int:
    """Allocate words that live as long as the frame."""
    frame.top += count
    return frame.top - count


@inline
def add_label(words: np.ndarray, frame: Frame, label: int) -> None:
    words[frame.cube_at + frame.length] = label
    frame.length += 1
    frame.size += 1 - (label & OPTIONAL)


@inline
def worth_extending(search: Search, frame: Frame) -> bool:
    reachable = frame.length + frame.inside >= search.min_size
    return (frame.inside > 0) & (frame.size < search.max_size) & reachable


@inline
def renumber(words: np.ndarray, frame: Frame) -> None:
    """Number the live items from 0, for a database of the frame's own."""
    live, before = span(words, frame.live_at, frame.alive), span(words, frame.labels_at, 0)
    frame.labels_at, frame.item_count = take(frame, len(live)), len(live)
    labels = span(words, frame.labels_at, len(live))
    for number in range(len(live)):
        labels[number], live[number] = before[np.uint64(live[number])], number


@inline
def order_by_count(words: np.ndarray, frame: Frame, by_item: np.ndarray) -> None:
    """Put frequent inside items first, so that rare ones get the large branches.

    Fills in the frame's counts.
    """
    live = span(words, frame.live_at, frame.inside)
    for position in range(len(live)):
        live[position] -= min(by_item[np.uint64(live[position])], 2**31 - 1) << 32
    sort(live)
    counts = span(words, frame.counts_at, len(live))
    for position in range(len(live)):
        live[position] &= 2**32 - 1
        counts[position] = by_item[np.uint64(live[position])]


@inline
def sort(values: np.ndarray) -> None:
    """Shell's sort, which on short arrays is an insertion sort."""
    if len(values) > 48:
        _sort_roughly(values)
    _insertion_pass(values, 1)


@step
def _sort_roughly(values: np.ndarray) -> None:
    gap = len(values) // 3
    while gap > 1:
        _insertion_pass(values, gap | 1)
        gap = gap * 3 // 8


@inline
def _insertion_pass(values: np.ndarray, gap: int) -> None:
    for position in range(gap, len(values)):
        value = values[position]
        while position >= gap and values[position - gap] > value:
            values[position] = values[position - gap]
            position -= gap
        values[position] = value


@step
def allocate_bitmaps(words: np.ndarray, search: Search, frame: Frame, width: int) -> bool:
    """Make the frame dense, if there is room for its bitmaps."""
    if frame.top + (frame.alive + 2) * width > search.soft_end:
        return False
    frame.width, frame.added_at = width, 0
    frame.bits_at = take(frame, frame.alive * width)
    frame.shifts_at, frame.tids_at = take(frame, width), take(frame, width)
    write_shifts(span(words, search.classes_at, 64), span(words, frame.shifts_at, width))
    fill(span(words, frame.tids_at, width), -1)
    return True
