"""Loading a task into memory, and searching it on all threads."""

import queue
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from sqlmine.baskets.bitmaps import fill_bitmaps, plan_classes, write_shifts
from sqlmine.baskets.rows import DROPPED, Occurrences, Rows, occurrence_deliver
from sqlmine.errors import LimitError
from sqlmine.miners.lcm.kernels.frames import FRAME, OPTIONAL, SEARCH
from sqlmine.miners.lcm.kernels.search import CUBES_FULL, DONE, OUT_OF_WORDS, resume_search
from sqlmine.miners.lcm.kernels.sparse import SPARSEST_BITMAPS
from sqlmine.miners.lcm.task import Goal, Task
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace

_CUBE_WORDS = 2**18
_EAGER_CUBE_WORDS = 2**14
_SLICES_PER_THREAD = 32
_BITMAPS_PER_THREAD = 4


def sparse_bytes(rows: int, items: Any, by_root: bool) -> Any:
    """What rows and their occurrences take in memory."""
    return 16 * rows + 4 * items + 4 * (rows if by_root else items)


def search_budget(workspace: Workspace) -> int:
    """The rest of the memory is for the itemsets that the search produces."""
    return shares.Mining.search.of(workspace.budget())


def fits(task: Task, budget: int, threads: int) -> bool:
    return fits_dense(task, budget, threads) or (
        sparse_bytes(task.table.rows, task.table.items, task.by_root)
        <= shares.Searching.sparse_rows.of(budget)
    )


def fits_dense(task: Task, budget: int, threads: int) -> bool:
    bitmaps = len(task.labels) + 2 + threads * _BITMAPS_PER_THREAD
    dense = len(task.labels) * task.table.rows <= SPARSEST_BITMAPS * task.table.items
    return dense and not task.by_root and 8 * bitmaps * task.table.bitmap_words <= budget


class InMemory:
    """One array holds the task's database, which all threads read, and a region for each thread."""

    def __init__(self, task: Task, goal: Goal, workspace: Workspace, budget: int) -> None:
        self._task, self._goal, self._workspace = task, goal, workspace
        table, items, threads = task.table, len(task.labels), workspace.threads
        self._longest = len(task.prefix) + table.longest
        self._cube_words = (_EAGER_CUBE_WORDS if goal.eager else _CUBE_WORDS) + self._longest + 2
        dense = fits_dense(task, budget, threads)
        width = table.bitmap_words if dense else 0
        sparse = 0 if dense else sparse_bytes(table.rows, table.items, task.by_root) // 8
        shared = (items + 2) * width + sparse + 5 * items + len(task.prefix) + 8
        # Untouched pages cost nothing, but the system may refuse to promise too many.
        self._databases = min(
            max(budget // 8 - shared, 0) // threads * 3 // 4, 16 * table.nbytes + 2**20
        )
        self._lists = self._databases // 4 + 2**14 + 4 * (items + self._longest)
        self._lists += 2 * width
        own = self._databases + self._lists + self._cube_words + 3 * items + 70
        self._words = np.empty(shared + threads * own, np.int64)
        self._top = 0

        self._root = root = np.zeros(1, FRAME)
        root["alive"] = root["inside"] = root["item_count"] = items
        root["length"], root["size"] = len(task.prefix), np.sum(task.prefix & OPTIONAL == 0)
        self._field("cube_at", len(task.prefix))[:] = task.prefix
        self._field("labels_at", items)[:] = task.labels
        self._field("counts_at", items)[:] = task.counts
        self._field("live_at", items)[:] = np.arange(items)
        if dense:
            self._load_bitmaps(width)
        else:
            self._load_rows()
        self._searches = [self._new_search() for _ in range(threads)]

    def search(self, roots: np.ndarray) -> np.ndarray:
        """Find all itemsets of these roots, but for the roots returned, which need more room."""
        deferred = np.zeros(len(self._task.labels), np.uint8)
        idle: queue.SimpleQueue[tuple[np.ndarray, np.ndarray]] = queue.SimpleQueue()
        for search in self._searches:
            idle.put(search)

        def search_slice(some: np.ndarray) -> None:
            search, frames = idle.get()
            search["roots_done"] = search["depth"] = search["work"] = 0
            arguments = (some, self._task.groups, self._goal.min_count, deferred)
            status = None
            while self._goal.go_on(int(search["work"][0])) and status != DONE:
                self._workspace.check()
                status = resume_search(self._words, search, frames, *arguments)
                if status == CUBES_FULL:
                    self._report(search)
                if status == OUT_OF_WORDS:
                    raise LimitError("The search is too deep for its memory. Raise --memory-limit.")
            if self._goal.eager:
                self._report(search)
            self._workspace.progress.advance(self._task.share_of(some[deferred[some] == 0]))
            idle.put((search, frames))

        self._workspace.each(search_slice, self._slices(roots))
        self._workspace.each(self._report, (search for search, _ in self._searches))
        return np.flatnonzero(deferred)

    def _slices(self, roots: np.ndarray) -> Iterator[np.ndarray]:
        if self._goal.eager:
            groups = self._task.groups[roots]
            place_in_group = np.arange(len(roots)) - np.searchsorted(groups, groups)
            roots = roots[np.argsort(place_in_group, kind="stable")]
        else:
            # The first roots have the smallest branches, so they are the ones to end with.
            roots = roots[::-1]
        # A root's work grows with its count, and with the number of items that may follow it.
        counts = self._task.counts[roots].astype(np.float64)
        shares = np.cumsum(counts / counts.sum() + 1 / len(roots)) / 2
        slices = (shares * _SLICES_PER_THREAD * self._workspace.threads).astype(np.int64)
        return map(np.copy, np.split(roots, np.flatnonzero(np.diff(slices)) + 1))

    def _report(self, search: np.ndarray) -> None:
        start, end = search["cubes_at"][0], search["cubes_top"][0]
        if end > start:
            self._goal.found(self._words[start:end])
        search["cubes_top"] = start

    def _field(self, name: str, words: int, record: np.ndarray | None = None) -> np.ndarray:
        """Allocate words, and note their position in the root frame or another record."""
        (self._root if record is None else record)[name] = self._top
        self._top += words
        return self._words[self._top - words : self._top]

    def _load_rows(self) -> None:
        table, items = self._task.table, len(self._task.labels)
        self._root["row_count"] = table.rows
        rows = Rows(
            self._field("offsets_at", table.rows + 1),
            self._field("items_at", table.items // 2 + 1).view(np.int32),
            self._field("weights_at", table.rows),
        )
        places = table.places(range(len(table)))
        self._workspace.each(lambda place: table.copy_chunk(*place, rows), places)
        delivered = table.rows if self._task.by_root else table.items
        occurrences = Occurrences(
            self._field("starts_at", items),
            self._field("ends_at", items),
            self._field("delivered_at", delivered // 2 + 1).view(np.int32),
        )
        occurrence_deliver(rows, occurrences, self._task.by_root)

    def _load_bitmaps(self, width: int) -> None:
        self._root["width"] = width
        bits = self._field("bits_at", len(self._task.labels) * width)
        shifts = self._field("shifts_at", width)
        bits[:], shifts[:], self._field("tids_at", width)[:] = 0, 0, -1
        filled, turn = 0, threading.Lock()

        def load(chunk: int) -> None:
            nonlocal filled
            rows, classes = self._task.table[chunk], np.empty(64, np.int64)
            words = plan_classes(rows.weights, classes)
            with turn:
                first, filled = filled, filled + words
            write_shifts(classes, shifts[first : first + words])
            fill_bitmaps(rows, classes + 64 * first, bits, width)

        self._workspace.each(load, range(len(self._task.table)))

    def _new_search(self) -> tuple[np.ndarray, np.ndarray]:
        goal, items = self._goal, len(self._task.labels)
        search = np.zeros(1, SEARCH)
        search["target"], search["longest"] = goal.target, self._longest
        search["thinning"], search["lot"] = goal.thinning, self._top
        search["min_size"], search["max_size"] = goal.min_size, goal.max_size
        self._field("tally_at", items, search)[:] = 0
        self._field("touched_at", items + 1, search)
        self._field("recode_at", items // 2 + 1, search).view(np.int32)[:] = DROPPED
        self._field("classes_at", 64, search)
        self._field("cubes_at", self._cube_words, search)
        search["cubes_top"], search["cubes_end"] = search["cubes_at"], self._top
        frames = np.empty(self._task.table.longest + 2, FRAME)
        frames[0] = self._root[0]
        frames["top"][0] = self._top
        search["soft_end"] = self._top + self._databases
        search["end"] = self._top = self._top + self._databases + self._lists
        return search, frames
