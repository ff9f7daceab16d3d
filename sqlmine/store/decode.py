"""From the codes and counts that were mined to the rows that users read."""

import itertools
import threading
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.errors import InputError
from sqlmine.mined import Mined
from sqlmine.runtime.arrays import from_lists, pooled, to_arrow, to_numpy
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.threads import each
from sqlmine.store.relations import GONE_KINDS, ResultSchema

_PIECE_BYTES = 4 * 2**20  # of decoded rows, since a code of four bytes may stand for a long text
_PIECE_ROWS = 65_536
_POSITIONS = np.arange(_PIECE_ROWS)
_SHORT_ITEM = 64
_LONGEST_INDEXED_ITEM = 2000

Columns = dict[str, pa.Array]


class Decoded:
    """The rows of a run, decoded on demand and a piece at a time, so that any size can stream.

    A stored relation KIND is made by `_KIND_columns` from the batches of `mined.KIND`.
    """

    def __init__(self, mined: Mined, result_schema: ResultSchema) -> None:
        self.result_schema = result_schema
        self._mined, self._catalog = mined, mined.catalog
        self._items = _cast(mined.catalog.items, result_schema.item)
        keys = zip(result_schema.groups, mined.catalog.group_keys.values(), strict=True)
        self._keys = {field.name: _cast(values, field.type) for field, values in keys}
        self._item_bytes = _widths(self._items)
        self._longest_item = int(self._item_bytes.max(initial=0))
        key_bytes = sum(int(_widths(keys).max(initial=0)) for keys in self._keys.values())
        self._piece_rows = min(_PIECE_ROWS, 1 + _PIECE_BYTES // (1 + key_bytes))
        self._baskets = mined.catalog.baskets.astype(np.float64)
        self.indexable = self._longest_item <= _LONGEST_INDEXED_ITEM

    @property
    def spilled(self) -> bool:
        return any(isinstance(part, Spool) and part.spilled for part in vars(self._mined).values())

    def reader(self, kind: str, run_id: int, *, stored: bool = False) -> pa.RecordBatchReader:
        schema = self.result_schema.schema(kind, stored=stored)
        if kind in GONE_KINDS:
            batches = map(partial(self._gone, schema, run_id), self._mined.gone.get(kind, ()))
        else:
            batches = map(partial(self._decode, kind, schema, run_id), self._pieces(kind))
        return pa.RecordBatchReader.from_batches(schema, batches)

    def table(self, kind: str, run_id: int, threads: int) -> pa.Table:
        schema = self.result_schema.schema(kind)
        by_first_id: dict[int, pa.RecordBatch] = {}

        def decode(piece: tuple[int, pa.RecordBatch]) -> None:
            by_first_id[piece[0]] = self._decode(kind, schema, run_id, piece)

        each(decode, self._pieces(kind), threads, threading.Event())
        return pa.Table.from_batches([by_first_id[at] for at in sorted(by_first_id)], schema)

    def _pieces(self, kind: str) -> Iterator[tuple[int, pa.RecordBatch]]:
        """Encoded rows, each batch with the id of its first row."""
        first_id = 1
        for batch in self._encoded(kind):
            for start, end in itertools.pairwise(self._cuts(batch)):
                yield first_id + start, batch.slice(start, end - start)
            first_id += batch.num_rows

    def _encoded(self, kind: str) -> Iterator[pa.RecordBatch]:
        if kind in ("items", "groups"):
            rows = (
                published_codes(self._mined) if kind == "items" else np.arange(len(self._baskets))
            )
            return iter([pa.RecordBatch.from_arrays([to_arrow(rows)], ["position"])])
        return iter(getattr(self._mined, kind, None) or ())

    def _cuts(self, batch: pa.RecordBatch) -> list[int]:
        """The rows at which to cut a batch, so that no column of a piece decodes too large."""
        rows = batch.num_rows
        cuts = {rows, *range(0, rows, self._piece_rows)}
        for column in filter(lambda column: pa.types.is_list(column.type), batch.columns):
            offsets, codes = from_lists(column)
            if int(offsets[-1] - offsets[0]) * self._longest_item <= _PIECE_BYTES:
                continue
            if self._longest_item <= _SHORT_ITEM:
                ends, step = offsets, _PIECE_BYTES // self._longest_item
            else:  # added up, since one long item must not make every piece tiny
                sizes = self._item_bytes[codes[: offsets[-1]]]
                ends, step = np.concatenate([[0], np.cumsum(sizes)])[offsets], _PIECE_BYTES
            marks = np.arange(ends[0], ends[-1], step, dtype=ends.dtype)
            cuts.update(np.searchsorted(ends, marks).tolist())
        return sorted(cuts)

    def _decode(
        self, kind: str, schema: pa.Schema, run_id: int, piece: tuple[int, pa.RecordBatch]
    ) -> pa.RecordBatch:
        first_id, batch = piece
        columns = getattr(self, f"_{kind}_columns")(batch, first_id)
        if kind == "rules" and schema.names[-1] != "run_id":
            columns = self._computed_measures(batch) | columns
        rows = len(batch)
        columns["run_id"] = _constant(run_id, max(rows, _PIECE_ROWS))[:rows]
        return pa.RecordBatch.from_arrays([columns[name] for name in schema.names], schema=schema)

    def _gone(self, schema: pa.Schema, run_id: int, batch: pa.RecordBatch) -> pa.RecordBatch:
        def counts(name: str) -> np.ndarray:
            return to_numpy(batch[name], np.int64).astype(np.float64)

        def ratio(above: np.ndarray, below: np.ndarray) -> pa.Array:
            return _null_unless(below > 0, above / np.maximum(below, 1))

        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        both, baskets = counts("count"), counts("baskets")
        # An approximate run's support is weighted, and only a search could tell it.
        columns["support"] = ratio(both, baskets * (not self.result_schema.approximate))
        if "antecedent" in columns:
            antecedent = counts("antecedent_count")
            columns["confidence"] = ratio(both, antecedent)
            columns["lift"] = ratio(both * baskets, antecedent * counts("consequent_count"))
        columns["run_id"] = _constant(run_id, len(batch))
        return pa.record_batch([_cast(columns[f.name], f.type) for f in schema], schema=schema)

    def _itemsets_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        keys, baskets = self._groups_of(batch["codes"])
        offsets, _ = from_lists(batch["codes"])
        counts = (
            to_numpy(batch["weighted_count"], np.float64)
            if self.result_schema.approximate
            else to_numpy(batch["count"], np.int64)
        )
        return columns | {
            "itemset_id": _ids(first_id, len(batch)),
            "items": self._item_lists(batch["codes"]),
            "size": to_arrow(np.subtract(offsets[1:], offsets[:-1], pooled(len(batch), np.int32))),
            "support": to_arrow(np.divide(counts, baskets, pooled(len(batch), np.float64))),
            **keys,
        }

    def _tested_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        counts, expected = (
            to_numpy(batch["count"], np.int64),
            to_numpy(batch["expected"], np.float64),
        )
        return self._itemsets_columns(batch, first_id) | {
            "itemset_id": batch["itemset_id"],
            "strength": to_arrow(counts / expected),
        }

    def _associations_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        excess = 1 - to_numpy(batch["expected"], np.float64) / to_numpy(batch["count"], np.int64)
        values = {"excess_value": pc.multiply(batch["value"], to_arrow(excess))}
        return self._tested_columns(batch, first_id) | values

    def _contrasts_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        others = self._baskets.sum() - self._groups_of(batch["codes"])[1]
        support = to_arrow(to_numpy(batch["other_count"], np.int64) / others)
        return {"other_support": support} | self._tested_columns(batch, first_id)

    def _rules_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        keys, baskets = self._groups_of(batch["antecedent"])
        both, antecedent, consequent = _rule_counts(batch)
        by_chance = antecedent * consequent
        with np.errstate(divide="ignore", invalid="ignore"):
            conviction = antecedent * (baskets - consequent) / (baskets * (antecedent - both))
        return columns | {
            "rule_id": _ids(first_id, len(batch)),
            "antecedent": self._item_lists(batch["antecedent"]),
            "consequent": self._item_lists(batch["consequent"]),
            "support": to_arrow(both / baskets),
            "confidence": to_arrow(both / antecedent),
            "lift": to_arrow(both * baskets / by_chance),
            "leverage": to_arrow((both * baskets - by_chance) / (baskets * baskets)),
            "conviction": _null_unless(consequent != baskets, conviction),
            **keys,
        }

    def _computed_measures(self, rules: pa.RecordBatch) -> Columns:
        """As sql/store/rules.sql, for rows that pass through no database."""
        both, antecedent, consequent = _rule_counts(rules)
        baskets, by_chance = self._groups_of(rules["antecedent"])[1], antecedent * consequent
        most = np.maximum(both * (baskets - antecedent), antecedent * (consequent - both))
        return {
            "jaccard": to_arrow(both / (antecedent - both + consequent)),
            "cosine": to_arrow(both / np.sqrt(by_chance)),
            "kulczynski": to_arrow((both / antecedent + both / consequent) / 2),
            "zhang": to_arrow((both * baskets - by_chance) / np.maximum(most, 1)),
        }

    def _items_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        codes = to_numpy(batch["position"], np.int64)
        groups, counts = self._catalog.group[codes], self._catalog.count[codes]
        weighted = self._catalog.weighted_count
        weights = counts if weighted is None else weighted[codes]
        return {
            "weighted_count": to_arrow(weights),
            "item": self._items.take(batch["position"]),
            "count": to_arrow(counts),
            "support": to_arrow(weights / self._baskets[groups]),
            **self._keys_of(groups),
        }

    def _groups_columns(self, batch: pa.RecordBatch, first_id: int) -> Columns:
        groups = to_numpy(batch["position"], np.int64)
        return {
            "baskets": to_arrow(self._catalog.baskets[groups]),
            "min_count": to_arrow(self._catalog.min_count[groups]),
            "skipped": to_arrow(self._catalog.skipped[groups]),
            **self._keys_of(groups),
        }

    def _item_lists(self, codes: pa.ListArray) -> pa.ListArray:
        offsets, _ = from_lists(codes)
        start, end = int(offsets[0]), int(offsets[-1])
        items = pc.take(self._items, codes.values[start:end], boundscheck=False)
        return pa.ListArray.from_arrays(to_arrow(offsets - start if start else offsets), items)

    def _groups_of(self, codes: pa.ListArray) -> tuple[Columns, np.ndarray]:
        """For each itemset: its group's keys, and N."""
        if not self._keys:
            return {}, self._baskets[0]
        offsets, values = from_lists(codes)
        groups = self._catalog.group[values[offsets[:-1]]]
        return self._keys_of(groups), self._baskets[groups]

    def _keys_of(self, groups: np.ndarray) -> Columns:
        return {name: keys.take(to_arrow(groups)) for name, keys in self._keys.items()}


def published_codes(mined: Mined) -> np.ndarray:
    """The items that are still frequent, after --top-k has raised the threshold."""
    catalog = mined.catalog
    if catalog.outranked is not None:
        return np.flatnonzero(~catalog.outranked)
    return np.flatnonzero(catalog.count >= catalog.min_count[catalog.group])


def _rule_counts(rules: pa.RecordBatch) -> Iterator[np.ndarray]:
    for name in ("count", "antecedent_count", "consequent_count"):
        yield to_numpy(rules[name], np.int64).astype(np.float64)


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    try:
        return values if values.type == kind else values.cast(kind)
    except pa.ArrowInvalid as error:
        raise InputError(f"Results hold times to the microsecond ({error}). Round them.") from None


def _widths(values: pa.Array) -> np.ndarray:
    """About how many bytes each value takes."""
    if values.type not in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return np.broadcast_to(np.int64(values.nbytes // max(len(values), 1)), len(values))
    lengths = to_numpy(pc.binary_length(values).cast(pa.int64()), np.int64)
    return 4 + lengths * to_numpy(values.is_valid(), np.bool_)


@lru_cache(1)
def _constant(value: int, length: int) -> pa.Array:
    """All pieces share slices of it."""
    return to_arrow(np.full(length, value, np.int64))


def _ids(first: int, length: int) -> pa.Array:
    return to_arrow(np.add(_POSITIONS[:length], first, pooled(length, np.int64)))


def _null_unless(valid: np.ndarray, values: np.ndarray) -> pa.Array:
    buffers = [to_arrow(valid).buffers()[1], pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.float64(), len(values), buffers)
