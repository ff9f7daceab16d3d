"""A run's counts of what earlier runs found and it did not, taken while it has its baskets."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sqlmine.derive.recount.copy import Copy
from sqlmine.derive.recount.counts import SETS, count_sets
from sqlmine.derive.recount.vanished import Numbering, find_vanished, unpacked
from sqlmine.errors import BusyError, LimitError
from sqlmine.mined import Mined, Miner
from sqlmine.runtime.arrays import to_arrow, to_lists, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.store.decode import Recounted
from sqlmine.store.previous_runs import PreviousRuns
from sqlmine.store.relations import GONE_KINDS, SIDES

_ROWS_AT_ONCE = 2**15
_COUNTING_SHARE = 0.6


class Recount:
    """Give `source` to the miner, so that what it reads can be counted again."""

    def __init__(self, source: Source, earlier: PreviousRuns, workspace: Workspace) -> None:
        self._earlier, self._workspace = earlier, workspace
        self._copy = Copy(source, workspace)
        self.source = self._copy.source

    def added_to(self, mined: Mined, miner: Miner) -> Mined:
        """The result matters more than its diff, so if need be it goes without the counts."""
        workspace = self._workspace
        workspace.phase("recounting")
        try:
            gone = _recount(mined, self._earlier, miner, self._copy, workspace)
            return Recounted(mined.catalog, mined.itemsets, mined.rules, gone)
        # Two types of item may be stored alike, and an earlier item then not fit today's.
        except (BusyError, LimitError, pa.ArrowInvalid) as error:
            workspace.progress.note(
                f"sqlmine diff will lack the counts of what has vanished. {error}"
            )
            return mined
        finally:
            self._copy.discard()


def _recount(
    mined: Mined, earlier: PreviousRuns, miner: Miner, source: Copy, workspace: Workspace
) -> dict[str, Spool]:
    catalog, found = mined.catalog, {"itemsets": mined.itemsets, "rules": mined.rules or ()}
    with earlier.reading(source.source) as stored:
        number = Numbering(stored.items())
        vanished = {
            kind: find_vanished(stored.rows(kind), found[kind], kind, number, catalog, workspace)
            for kind in earlier.kinds
        }
    if query := source.source.query:  # it may be the same DuckDB file, which reading has cramped
        query.database.rebudget(_COUNTING_SHARE)

    def pieces() -> Iterator[tuple[str, pa.RecordBatch]]:
        for kind, spool in vanished.items():
            for batch in spool:
                for start in range(0, len(batch), _ROWS_AT_ONCE):
                    yield kind, batch.slice(start, _ROWS_AT_ONCE)

    sets = Spool(SETS, workspace.scratch, workspace.budget() // 32)
    for kind, rows in pieces():
        sets.append(_to_count(kind, rows))
    gone = {kind: Spool(pa.schema([]), workspace.scratch, 0) for kind in GONE_KINDS}
    baskets = np.append(catalog.baskets, 0)
    counted = count_sets(sets, number, miner, source, workspace)
    for (kind, rows), counts in zip(pieces(), counted, strict=True):
        columns = dict(zip(catalog.group_keys, rows.columns, strict=False))
        for side in SIDES[kind]:
            offsets, numbers = unpacked(rows[side])
            items = number.items.take(to_arrow(numbers))
            columns[side] = pa.ListArray.from_arrays(to_arrow(offsets), items)
        names = ("count", "antecedent_count", "consequent_count")
        columns |= zip(names, map(to_arrow, counts.reshape(-1, len(rows))), strict=False)
        columns["baskets"] = to_arrow(baskets[to_numpy(rows["group_id"], np.int32)])
        gone[f"gone_{kind}"].append(pa.record_batch(columns))
    return gone


def _to_count(kind: str, rows: pa.RecordBatch) -> pa.RecordBatch:
    """Itemsets as they are. For rules: all their unions, antecedents, and then consequents."""
    sides = [unpacked(rows[side]) for side in SIDES[kind]]
    if len(sides) > 1:
        offsets, numbers = zip(*sides, strict=True)
        owners = np.concatenate([np.repeat(np.arange(len(rows)), np.diff(at)) for at in offsets])
        union = np.concatenate(numbers)[np.argsort(owners, kind="stable")]
        sides.insert(0, (offsets[0] + offsets[1], union))
    lists = pa.concat_arrays([to_lists(*side) for side in sides])
    return pa.record_batch([lists, pa.concat_arrays([rows["group_id"]] * len(sides))], schema=SETS)
