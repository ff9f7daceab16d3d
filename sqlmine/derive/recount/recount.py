"""A run's counts of what earlier runs found and it did not, taken while it has its baskets."""

from contextlib import closing

import numpy as np
import pyarrow as pa

from sqlmine.counter import in_groups
from sqlmine.derive.recount.vanished import Numbering, find_vanished, unpacked
from sqlmine.engines import work_database
from sqlmine.errors import BusyError, LimitError
from sqlmine.mined import RULES, Mined, Miner
from sqlmine.options import deciding_options
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_arrow, to_lists, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.store.previous_runs import PreviousRuns
from sqlmine.store.relations import GONE_KINDS, SIDES
from sqlmine.store.run import Run

_ROWS_AT_ONCE = 2**15
_BYTES_PER_LISTED_BYTE = 48  # while rows are counted: a rule's items thrice, and NumPy's copies
# When options have changed, a run counts no more than this many rows, or as many as it found.
_MOST_GONE_BY_DEFINITION = 250_000


def recount_vanished(
    mined: Mined, previous: PreviousRuns, source: Source, miner: Miner, workspace: Workspace
) -> dict[str, Spool]:
    """`Mined.gone`. A result matters more than its diff, so if need be it goes without them."""
    workspace.phase("recounting")
    found = {"itemsets": mined.itemsets, "rules": mined.rules or Spool(RULES, workspace.scratch, 0)}
    try:
        with previous.reading(source) as stored, work_database(workspace) as database:
            number = Numbering(stored.items())
            vanished = {}
            for kind, rows in found.items():
                runs = [
                    run
                    for run in previous.runs
                    if _worth_counting(run, kind, rows.rows, previous.new)
                ]
                if runs:
                    earlier = stored.rows(kind, runs)
                    vanished[kind] = find_vanished(
                        earlier,
                        rows,
                        kind,
                        number,
                        mined.catalog,
                        len(runs) > 1,
                        database,
                        workspace,
                    )
        if source.query:  # it may be the same DuckDB file, which reading has cramped
            source.query.database.rebudget(shares.Recounting.joining)
        excluded = number(source.typed_items(workspace.options.exclude_item, "exclude_item"))
        return _count(vanished, number.items, excluded, miner, workspace)
    # Two types of item may be stored alike, and an earlier item then not fit today's.
    except (BusyError, LimitError, pa.ArrowInvalid) as error:
        workspace.progress.warn(f"sqlmine diff will lack the counts of what is gone. {error}")
        return {}


def _worth_counting(run: Run, kind: str, found: int, new: Run) -> bool:
    """Not where other options have put far more rows out of reach than this run has."""
    if not (stored := getattr(run, kind)):
        return False
    alike = all(run.options.get(name) == new.options.get(name) for name in deciding_options())
    return alike or stored - found <= max(found, _MOST_GONE_BY_DEFINITION)


def _count(
    vanished: dict[str, Spool],
    items: pa.Array,
    excluded: np.ndarray,
    miner: Miner,
    workspace: Workspace,
) -> dict[str, Spool]:
    """Itemsets and rules are counted together, since each batch costs a pass over the baskets."""
    catalog = miner.catalog
    gone = {
        kind: Spool(pa.schema([]), workspace.scratch, shares.Recounting.gone.of(workspace.budget()))
        for kind in GONE_KINDS
    }
    baskets = np.append(catalog.baskets, 0)  # for the groups that have gone
    pieces = (
        (kind, rows)
        for kind, spool in vanished.items()
        for batch in spool
        for start in range(0, len(batch), _ROWS_AT_ONCE)
        if len(rows := _without(excluded, kind, batch.slice(start, _ROWS_AT_ONCE)))
    )
    room = workspace.budget() // _BYTES_PER_LISTED_BYTE
    for some in joined_to(room, pieces, list, size_of=lambda piece: piece[1].nbytes):
        sets = [_to_count(*piece) for piece in some]
        lists, groups = pa.concat_batches(sets).columns
        members, lists = in_groups(items, *unpacked(lists), to_numpy(groups, np.int32))
        with closing(miner.counter(members)) as counter:
            counts = np.split(counter.count(lists), np.cumsum(list(map(len, sets)))[:-1])
        for (kind, rows), own in zip(some, counts, strict=True):
            columns = dict(zip(catalog.group_keys, rows.columns, strict=False))
            for side in SIDES[kind]:
                offsets, numbers = unpacked(rows[side])
                columns[side] = pa.ListArray.from_arrays(
                    to_arrow(offsets), items.take(to_arrow(numbers))
                )
            names = ("count", "antecedent_count", "consequent_count")
            columns |= zip(names, map(to_arrow, own.reshape(-1, len(rows))), strict=False)
            columns["baskets"] = to_arrow(baskets[to_numpy(rows["group_id"], np.int32)])
            gone[f"gone_{kind}"].append(pa.record_batch(columns))
    return gone


def _without(excluded: np.ndarray, kind: str, rows: pa.RecordBatch) -> pa.RecordBatch:
    """The baskets no longer hold excluded items, and a count of 0 would look like a collapse."""
    for side in SIDES[kind] if len(excluded) else ():
        offsets, numbers = unpacked(rows[side])
        rows = rows.filter(
            to_arrow(~np.logical_or.reduceat(np.isin(numbers, excluded), offsets[:-1]))
        )
    return rows


def _to_count(kind: str, rows: pa.RecordBatch) -> pa.RecordBatch:
    """Itemsets as they are. For rules: all their unions, antecedents, and then consequents."""
    sides = [unpacked(rows[side]) for side in SIDES[kind]]
    if len(sides) > 1:
        offsets, numbers = zip(*sides, strict=True)
        owners = np.concatenate([np.repeat(np.arange(len(rows)), np.diff(at)) for at in offsets])
        union = np.concatenate(numbers)[np.argsort(owners, kind="stable")]
        sides.insert(0, (offsets[0] + offsets[1], union))
    lists = pa.concat_arrays([to_lists(*side) for side in sides])
    return pa.record_batch(
        [lists, pa.concat_arrays([rows["group_id"]] * len(sides))], names=["numbers", "group_id"]
    )
