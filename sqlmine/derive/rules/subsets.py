"""Exact counts of the subsets that rules are made of.

Counts come from the staged itemsets, and from the baskets where those may lack a subset. If one
table cannot hold them, fingerprints are divided into parts. Each part in turn gets the table and
writes its answers to a scratch file, from which a last pass puts them together.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sqlmine.counter import ItemsetCounter
from sqlmine.derive.rules.candidates import (
    RuleCandidates,
    fingerprints,
    list_candidates,
    list_fingerprints,
)
from sqlmine.derive.rules.table import BYTES_PER_ENTRY, MOST_ENTRIES, CountTable
from sqlmine.mined import Catalog
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

# A thread's task: few enough moves that their arrays stay in the processor's cache.
TASK_CODES = 2**17
_MOST_BYTES_TO_COUNT = 2**28

Use = Callable[[pa.RecordBatch, RuleCandidates, list[np.ndarray]], None]


@dataclass(frozen=True)
class SubsetRequest:
    """The counts of these sides, for all moves of these rules."""

    rules: Iterable[pa.RecordBatch]  # is read several times
    movable: np.ndarray  # bool by code
    sides: tuple[int, ...]

    def tasks(self) -> Iterator[pa.RecordBatch]:
        for batch in joined_to(4 * TASK_CODES, self.rules, pa.concat_batches):
            offsets, _ = from_lists(batch["antecedent"])
            codes = int(offsets[-1] - offsets[0])
            even = codes // -(-max(codes, 1) // TASK_CODES) + 1
            starts = np.searchsorted(offsets, np.arange(offsets[0], offsets[-1], even))
            for start, stop in zip(starts, [*starts[1:], len(batch)], strict=True):
                if stop > start:
                    yield batch.slice(start, stop - start)


class SubsetCounts:
    def __init__(
        self, itemsets: Spool, catalog: Catalog, counter: ItemsetCounter, workspace: Workspace
    ) -> None:
        self._itemsets, self._catalog, self._counter = itemsets, catalog, counter
        self._workspace = workspace
        options, codes = workspace.options, len(catalog.count)
        # Top-k and --max-size keep every subset of what they keep; the catalog has single items.
        self._complete = (
            options.target == "all" and options.min_size <= 2 and not options.require_item
        )
        # Drawn afresh, so that no input can make two itemsets likelier to collide than 2^-128.
        self._code_prints = np.random.default_rng().integers(-(2**63), 2**63, (codes, 2), np.int64)
        self._known = codes + itemsets.rows
        self._table: CountTable | None = None
        if self._complete and self._known <= table_capacity(workspace):
            self._table = self._table_of_known(self._known, _Part(0, 1))

    @property
    def at_hand(self) -> bool:
        """Whether a question costs only its look-ups, so that small ones are no waste."""
        return self._table is not None

    def answer(self, request: SubsetRequest, use: Use) -> None:
        """On all threads, call `use` with some of the rules, their moves, and counts by side."""
        if self._table:
            return self._answer_from(self._table, request, use)
        entries = self._known
        if not self._complete:
            candidates = sum(
                len(list_candidates(task, request.movable).row) for task in request.tasks()
            )
            entries += candidates * len(request.sides)
        parts = -(-entries // table_capacity(self._workspace))
        if parts == 1:
            return self._answer_from(self._table_for(request, entries, _Part(0, 1)), request, use)
        return self._answer_in_parts(request, entries, parts, use)

    def _answer_from(self, table: CountTable, request: SubsetRequest, use: Use) -> None:
        def work(rules: pa.RecordBatch) -> None:
            candidates, prints = self._ask(request, rules)
            use(rules, candidates, [table.look_up(side) for side in prints])

        self._workspace.each(work, request.tasks())

    def _answer_in_parts(self, request: SubsetRequest, entries: int, parts: int, use: Use) -> None:
        answers = _Answers(self._workspace)

        def answer_part(part: _Part) -> None:
            table = self._table_for(request, entries // parts, part)

            def work(task: tuple[int, pa.RecordBatch]) -> None:
                prints = np.concatenate(self._ask(request, task[1])[1])
                answers.add(task[0], table.look_up(prints.take(part.members(prints), axis=0)))

            self._workspace.each(work, enumerate(request.tasks()))

        def assemble(task: tuple[int, pa.RecordBatch]) -> None:
            candidates, by_side = self._ask(request, task[1])
            by_part = np.argsort(_part_numbers(np.concatenate(by_side), parts), kind="stable")
            counts = np.empty(len(by_part), np.int64)
            counts[by_part] = answers.read(task[0])
            use(task[1], candidates, np.split(counts, len(by_side)))

        for number in range(parts):
            answer_part(_Part(number, parts))
        self._workspace.each(assemble, enumerate(request.tasks()))
        answers.path.unlink(missing_ok=True)

    def _ask(
        self, request: SubsetRequest, rules: pa.RecordBatch
    ) -> tuple[RuleCandidates, list[np.ndarray]]:
        candidates = list_candidates(rules, request.movable)
        return candidates, [
            fingerprints(candidates, side, self._code_prints) for side in request.sides
        ]

    def _table_of_known(self, entries: int, part: _Part) -> CountTable:
        table = CountTable(entries)

        def store(prints: np.ndarray, counts: np.ndarray) -> None:
            members = part.members(prints)
            table.store(prints.take(members, axis=0), counts[members])

        store(self._code_prints, self._catalog.count)
        for batch in self._itemsets:
            prints = list_fingerprints(batch["codes"], self._code_prints)
            store(prints, to_numpy(batch["count"], np.int64))
        return table

    def _table_for(self, request: SubsetRequest, entries: int, part: _Part) -> CountTable:
        """A table with all of this part's counts that the question needs."""
        table = self._table_of_known(entries, part)
        if self._complete:
            return table
        size = min(shares.Deriving.candidates.of(self._workspace.budget()), _MOST_BYTES_TO_COUNT)
        for batch in joined_to(size, self._unknown(request, table, part), pa.concat_arrays):
            table.store(list_fingerprints(batch, self._code_prints), self._counter.count(batch))
        return table

    def _unknown(
        self, request: SubsetRequest, table: CountTable, part: _Part
    ) -> Iterator[pa.ListArray]:
        """Each of the part's subsets that the table lacks, once."""
        for rules in request.tasks():
            candidates, by_side = self._ask(request, rules)
            for side, prints in zip(request.sides, by_side, strict=True):
                members = part.members(prints)
                for piece in candidates.pieces(
                    members[table.reserve(prints.take(members, axis=0))]
                ):
                    yield candidates.select(piece).lists(side)


def table_capacity(workspace: Workspace) -> int:
    """The other half of the budget is for the threads' arrays, the spools and the miner."""
    return min(shares.Deriving.counts.of(workspace.budget()) // BYTES_PER_ENTRY, MOST_ENTRIES)


@dataclass(frozen=True)
class _Part:
    number: int
    of: int

    def members(self, prints: np.ndarray) -> np.ndarray:
        if self.of == 1:
            return np.arange(len(prints))
        return np.flatnonzero(_part_numbers(prints, self.of) == self.number)


def _part_numbers(prints: np.ndarray, parts: int) -> np.ndarray:
    # From the high word, since the table places prints by the low one.
    return ((prints[:, 1] & 0xFFFFFFFF) * parts >> 32).astype(np.min_scalar_type(parts))


class _Answers:
    """Counts in one scratch file, read back by task in the order in which they were added."""

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.scratch.path("subset-counts")
        self._spans: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._lock = threading.Lock()

    def add(self, task: int, counts: np.ndarray) -> None:
        with self._lock, self.path.open("ab") as file:
            self._spans[task].append((file.tell(), len(counts)))
            file.write(counts.data)

    def read(self, task: int) -> np.ndarray:
        spans = self._spans[task]
        return np.concatenate([np.fromfile(self.path, np.int64, n, offset=at) for at, n in spans])
