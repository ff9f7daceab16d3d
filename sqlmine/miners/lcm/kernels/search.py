"""LCM's main loop: prefix-preserving closure extension, which stores no itemset that it found."""

from sqlmine.baskets.fingerprints import scramble
from sqlmine.baskets.rows import GOLDEN
from sqlmine.miners.lcm.kernels.bitmaps import extend_dense, restore_tids
from sqlmine.miners.lcm.kernels.frames import (
    ALL,
    OPTIONAL,
    Frame,
    Frames,
    Search,
    Searches,
    add_label,
    sort,
    take,
    worth_extending,
)
from sqlmine.miners.lcm.kernels.sparse import count_extensions, descend_sparse
from sqlmine.runtime.intrinsics import span
from sqlmine.runtime.jit import Bytes, Int32s, Int64s, inline, kernel

DONE, PAUSED, CUBES_FULL, OUT_OF_WORDS = 0, 1, 2, 3
_WORK_PER_CALL = 2**25  # some tens of milliseconds, after which Python may stop the run


@kernel
def resume_search(
    words: Int64s,
    searches: Searches,
    frames: Frames,
    roots: Int32s,
    groups: Int32s,
    min_counts: Int64s,
    deferred: Bytes,
) -> int:
    """Extend the first frame by each of `roots`, and go on to the leaves. Returns why it stopped.

    A root whose conditional database does not fit is marked in `deferred`, and left undone.
    """
    search = searches[0]
    search.work = 0
    while search.work < _WORK_PER_CALL:
        if search.cubes_end - search.cubes_top < search.longest + 2:
            return CUBES_FULL
        depth = search.depth
        parent = frames[depth]
        if depth == 0:
            if search.roots_done == len(roots):
                return DONE
            position = roots[search.roots_done]
            search.roots_done += 1
            search.group = groups[position]
        elif parent.next == parent.inside:
            search.depth -= 1
            continue
        else:
            position = parent.next
            parent.next += 1
        search.min_count = min_counts[search.group]
        if words[parent.counts_at + position] < search.min_count:
            continue
        doublings = max(parent.doublings, search.thinning - position if depth else 0)
        if doublings > parent.doublings and not _drawn(search, doublings - parent.doublings):
            continue
        if parent.top + 2 * parent.alive + 3 * search.longest + parent.width > search.end:
            return OUT_OF_WORDS

        if parent.overwritten:
            restore_tids(words, frames, depth)
        parent.most_scans = max(parent.most_scans, search.scans - parent.scans_mark)
        parent.scans_mark = search.scans
        frames[depth + 1] = parent
        child = frames[depth + 1]
        child.doublings = doublings
        _add_item(words, search, parent, position, child)
        if search.target == ALL and (position == 0 or child.size == search.max_size):
            wanted = True
        elif parent.width == 1:  # most frames; a constant width lets the compiler drop the loops
            wanted = extend_dense(words, search, parent, position, child, 1)
        elif parent.width:
            wanted = extend_dense(words, search, parent, position, child, parent.width)
        else:
            item = words[parent.live_at + position]
            wanted, cells = count_extensions(words, search, parent, item, child)
            needs_rows = worth_extending(search, child) and not child.width
            if needs_rows and not descend_sparse(words, search, parent, item, child, cells):
                deferred[position] = 1
                continue
        extending = worth_extending(search, child)
        if wanted or extending:
            sort(span(words, child.cube_at, child.length))
        if wanted:
            _output(words, search, child)
        if extending:
            child.most_scans, child.scans_mark = 0, search.scans
            search.depth += 1
    return PAUSED


@inline
def _drawn(search: Search, halvings: int) -> bool:
    search.lot += GOLDEN
    return scramble(search.lot) & ((1 << halvings) - 1) == 0


@inline
def _add_item(words: Int64s, search: Search, parent: Frame, position: int, child: Frame) -> None:
    child.count = words[parent.counts_at + position]
    child.inside = child.alive = child.next = 0
    child.cube_at = take(child, min(search.longest, parent.length + parent.alive))
    before, after = (
        span(words, parent.cube_at, parent.length),
        span(words, child.cube_at, parent.length),
    )
    for place in range(len(before)):
        after[place] = before[place]
    add_label(words, child, words[parent.labels_at + words[parent.live_at + position]] & ~OPTIONAL)
    search.work += 32 + child.length


@inline
def _output(words: Int64s, search: Search, frame: Frame) -> None:
    labels = span(words, frame.cube_at, frame.length)
    words[search.cubes_top] = 1 << frame.doublings if search.thinning else frame.count
    words[search.cubes_top + 1] = len(labels)
    out = span(words, search.cubes_top + 2, len(labels))
    for place in range(len(labels)):
        out[place] = labels[place]
    search.cubes_top += 2 + len(labels)
