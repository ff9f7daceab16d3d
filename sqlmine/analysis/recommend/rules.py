"""A result's rules in rank order, with numbers for their items and groups, in parts that fit."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.analysis.recommend.trees import TREE, build_tree
from sqlmine.analysis.session import ResultSession
from sqlmine.baskets.dictionary import Index
from sqlmine.baskets.fingerprints import Fingerprints, row_fingerprint
from sqlmine.engines import work_database
from sqlmine.mined import CODES
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import decoded, to_arrow
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.text import as_text
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import list_offsets

MEASURES = {"count": pa.int64(), "confidence": pa.float64(), "lift": pa.float64()}
_CODED = pa.schema({"group": pa.int32(), "item": pa.int32(), "antecedent": CODES} | MEASURES)
BYTES_PER_SORTED_RULE = 64  # of the budget; the rest of a rule spills


class Numbering:
    """The positions of values among the distinct rows of some columns.

    Where types differ, values match if they are written alike: 7 is '7', and '007' is neither.
    """

    def __init__(self, known: Sequence[pa.Array]) -> None:
        self._types = [column.type for column in known]
        self._index = cache(lambda alike: Index(_keys(known, alike)))

    def find(self, columns: Sequence[pa.Array]) -> np.ndarray:
        """-1 for a row that is not known. NULL is a value like any other."""
        columns = list(map(decoded, columns))
        alike = tuple(each.type == kind for each, kind in zip(columns, self._types, strict=True))
        return self._index(alike).find(_keys(columns, alike))


def _keys(columns: Sequence[pa.Array], alike: Sequence[bool]) -> Fingerprints:
    pairs = zip(columns, alike, strict=True)
    return row_fingerprint([column if same else as_text(column) for column, same in pairs])


class RankedRules:
    """The rules with one consequent. Each part has its tree, and is worse than those before it.

    With `fill`, each frequent item comes last as a rule whose antecedent is empty.
    """

    def __init__(self, session: ResultSession, fill: bool) -> None:
        workspace, self._names = session.workspace, session.result.group_names
        workspace.phase("reading rules", session.result.run.rules)
        session.database.rebudget(shares.Recommending.rules_database)
        items = session.table("recommend/items")["item"].combine_chunks()
        comparable = items.storage if isinstance(items, pa.ExtensionArray) else items
        self.items = items.take(pc.sort_indices(comparable))  # so that numbers break ties as items
        self.item_numbers = Numbering([self.items])
        groups = session.table("recommend/groups")
        self._group_numbers = Numbering([groups[name].combine_chunks() for name in self._names])
        budget = workspace.budget()
        self.parts = Spool(_CODED, workspace.scratch, budget // 16)
        self.trees = Spool(TREE, workspace.scratch, budget // 16)
        coded = Spool(_CODED, workspace.scratch, budget // 32)
        for batch in joined_to(MIB, self._coded(session, fill), pa.concat_batches):
            coded.append(batch)
        session.database.rebudget(0)
        workspace.phase("ranking rules", coded.rows)
        # Building a tree takes up to ten times the bytes of its rules.
        for part in joined_to(
            min(budget // 40, 32 * MIB), _ranked(coded, workspace), pa.concat_batches
        ):
            self.parts.append(part.cast(_CODED))
            self.trees.append(build_tree(part))
            workspace.progress.advance(len(part))
        coded.clear()

    def group_numbers(self, columns: Sequence[pa.Array], rows: int) -> np.ndarray:
        """A result without groups applies to every basket."""
        return self._group_numbers.find(columns) if self._names else np.zeros(rows, np.int32)

    def _coded(self, session: ResultSession, fill: bool) -> Iterator[pa.RecordBatch]:
        for batch in session.stream("recommend/rules", fill=fill):
            lists = batch["antecedent"]
            groups = self.group_numbers([batch[name] for name in self._names], len(batch))
            items, members = (
                to_arrow(self.item_numbers.find([column]))
                for column in (batch["item"], lists.flatten())
            )
            antecedents = pa.ListArray.from_arrays(to_arrow(list_offsets(lists)), members)
            columns = [to_arrow(groups), items, antecedents, *(batch[n] for n in MEASURES)]
            yield pa.record_batch(columns, schema=_CODED)
            session.workspace.progress.advance(len(batch))


def _ranked(coded: Spool, workspace: Workspace) -> Iterator[pa.RecordBatch]:
    """DuckDB runs out of memory on a very long sort, so it gets one range of ranks at a time."""
    stride = max(workspace.budget() // BYTES_PER_SORTED_RULE, 1)
    bounds = []
    if coded.rows > stride:
        step = stride // 1000 + 1
        sample = sorted(
            (not row["antecedent"], -row["confidence"], -row["count"], row["item"])
            for batch in coded
            for row in batch.take(to_arrow(np.arange(0, len(batch), step))).to_pylist()
        )
        spacing = len(sample) * stride // coded.rows + 1
        bounds = ["({}, '{!r}'::DOUBLE, {}, {})".format(*key) for key in sample[spacing::spacing]]
    with work_database(workspace) as database:
        for start, stop in pairwise(["", *bounds, ""]):
            database.rebudget(shares.Recommending.sorting)
            with database.registered("coded", pa.RecordBatchReader.from_batches(_CODED, coded)):
                query = database.sql("analysis/recommend/ranked", start=start, stop=stop)
                yield from database.stream(query, batch_rows=8192)
