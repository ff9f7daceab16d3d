"""Which itemsets or rules an earlier run stored and this one did not find.

Items are numbered by their place among the earlier items. Rows are compared by the sum of a random
128-bit word for each item and side, which keeps the join narrow enough for any memory limit.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.engines.duckdb.database import DuckDB
from sqlmine.mined import CODES, Catalog
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_arrow, to_lists, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import list_offsets
from sqlmine.store.relations import SIDES

_SUMS = [("low", pa.int64()), ("high", pa.int64())]

Lists = tuple[np.ndarray, np.ndarray]  # offsets from 0, and values


@dataclass
class Numbering:
    items: pa.Array  # those of the earlier runs, each once

    def __call__(self, items: pa.Array) -> np.ndarray:
        """Each item's place, or the number of places if it has none."""
        places = pc.index_in(_storage(items), _storage(self.items))
        known = to_numpy(places.is_valid(), np.bool_)
        return np.where(known, to_numpy(places, np.int32), len(self.items)).astype(np.int32)


def unpacked(lists: pa.ListArray) -> Lists:
    offsets, values = from_lists(lists)
    return offsets - offsets[0], values[offsets[0] : offsets[-1]]


def group_table(catalog: Catalog, groups: np.ndarray) -> dict[str, pa.Array]:
    """These groups as the columns `group_id`, `key_0`, `key_1`, ..."""
    ids = to_arrow(groups.astype(np.int32))
    keys = enumerate(catalog.group_keys.values())
    return {"group_id": ids} | {f"key_{at}": values.take(ids) for at, values in keys}


def find_vanished(
    earlier: Iterable[pa.RecordBatch],
    found: Iterable[pa.RecordBatch],
    kind: str,
    number: Numbering,
    catalog: Catalog,
    repeating: bool,
    database: DuckDB,
    workspace: Workspace,
) -> Spool:
    """Batches of group columns, the sides as lists of numbers, and `group_id`.

    `earlier` has group columns and then the sides, as items; `found` begins with them, as codes.
    It is `repeating` if it has the rows of several runs.
    """
    sides = SIDES[kind]
    groups = [(f"group_{at}", keys.type) for at, keys in enumerate(catalog.group_keys.values())]
    shape = (len(sides), len(_SUMS), len(number.items) + 1)
    words = np.random.default_rng().integers(-(2**63), 2**63, shape)
    words_by_code = np.ascontiguousarray(words[:, :, number(catalog.items)])

    def found_columns() -> Iterator[list[pa.Array]]:
        for batch in found:
            lists = [unpacked(column) for column in batch.columns[: len(sides)]]
            offsets, codes = lists[0]
            yield [to_arrow(catalog.group[codes[offsets[:-1]]]), *_sums(words_by_code, lists)]

    def earlier_columns() -> Iterator[list[pa.Array]]:
        for batch in earlier:
            keys, rest = batch.columns[: len(groups)], batch.columns[len(groups) :]
            lists = [(list_offsets(column), number(column.flatten())) for column in rest]
            yield [*keys, *(to_lists(*each) for each in lists), *_sums(words, lists)]

    shown = [*groups, *((side, CODES) for side in sides)]
    now = _reader([("group_id", pa.int32()), *_SUMS], found_columns())
    all_groups = pa.table(group_table(catalog, np.arange(len(catalog.baskets))))
    with (
        database.registered("sqlmine_found", now),
        database.registered("sqlmine_earlier", _reader([*shown, *_SUMS], earlier_columns())),
        database.registered("sqlmine_groups", all_groups),
    ):
        database.rebudget(shares.Recounting.joining)
        # DuckDB takes a stream for a tiny table, and might hash the wide side.
        database.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
        matches = (f"group_{at} IS NOT DISTINCT FROM key_{at}" for at in range(len(groups)))
        query = database.sql(
            "recount/vanished",
            repeating=repeating,
            groups=len(catalog.baskets),
            shown=", ".join(name for name, _ in shown),
            same_group=" AND ".join(matches) or "true",
        )
        rows = database.stream(query)
        vanished = Spool(
            rows.schema, workspace.scratch, shares.Recounting.gone.of(workspace.budget())
        )
        for batch in rows:
            vanished.append(batch)
    return vanished


def _sums(words: np.ndarray, sides: list[Lists]) -> list[pa.Array]:
    by_side = (
        [np.add.reduceat(lane.take(members), offsets[:-1]) for lane in lanes]
        for lanes, (offsets, members) in zip(words, sides, strict=True)
    )
    return [to_arrow(np.sum(lane, axis=0)) for lane in zip(*by_side, strict=True)]


def _reader(fields: list, columns: Iterator[list[pa.Array]]) -> pa.RecordBatchReader:
    schema = pa.schema(fields)
    batches = (pa.record_batch(each, schema=schema) for each in columns)
    return pa.RecordBatchReader.from_batches(schema, batches)


def _storage(items: pa.Array) -> pa.Array:
    return items.storage if isinstance(items, pa.ExtensionArray) else items
