"""A source as a stream of whole baskets that keep their keys."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sqlmine.analysis.recommend.rules import RankedRules
from sqlmine.analysis.recommend.trees import Baskets
from sqlmine.baskets.fingerprints import fingerprint, nulls, row_fingerprint
from sqlmine.engines import work_database
from sqlmine.errors import counted
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import decoded, to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.sources.batches import list_offsets

_NO_ITEM = -1
_ROWS_AT_ONCE = 2**17


class KeyedBaskets(NamedTuple):
    keys: pa.RecordBatch  # a row a basket: the source's group and basket columns
    offsets: np.ndarray
    items: np.ndarray

    def slice(self, start: int, stop: int) -> KeyedBaskets:
        return KeyedBaskets(self.keys[start:stop], self.offsets[start : stop + 1], self.items)


class BasketReader:
    """Gives baskets in the order of their keys or, if they have none, in that of the source."""

    def __init__(self, source: Source, rules: RankedRules, workspace: Workspace) -> None:
        self._source, self._rules, self._workspace = source, rules, workspace
        self._largest = workspace.options.max_basket_size
        keys = [source.schema.field(name) for name in source.group_columns + source.basket_columns]
        keys = [key.with_type(pa.string()) if key.type == pa.null() else key for key in keys]
        self.key_schema = pa.schema(keys + [("basket_0", pa.int64())] * (not source.basket_names))
        self._seen = Counter[str]()

    def batches(self, most: int) -> Generator[tuple[pa.RecordBatch, Baskets]]:
        """Up to `most` baskets at a time, with their keys."""
        self._workspace.phase("reading", self._source.rows)
        for whole in self._sorted() if self._source.basket_names else self._rows():
            for start in range(0, len(whole.keys), most):
                keys, offsets, items = whole.slice(start, start + most)
                columns = [keys[name] for name in self._source.group_columns]
                groups = self._rules.group_numbers(columns, len(keys))
                self._seen["in other groups"] += int(np.count_nonzero(groups < 0))
                if self._largest:
                    too_large = _sizes(offsets, items) > self._largest
                    self._seen["too large"] += int(np.count_nonzero(too_large))
                    groups = np.where(too_large, np.int32(-1), groups)
                yield keys, Baskets(offsets, items, groups)
        self._source.verify()
        self._warn()

    def _rows(self) -> Iterator[KeyedBaskets]:
        """Each row of the source as a basket, which a source with a key may continue elsewhere."""
        done = 0
        for batch in self._source.batches():
            keys = [decoded(batch[n]) for n in self.key_schema.names if n in batch.schema.names]
            if not self._source.basket_names:
                keys.append(to_arrow(np.arange(done, done + len(batch)) + 1))
            items, offsets = batch["item"], np.arange(len(batch) + 1)
            if self._source.has_lists:
                items, offsets = items.flatten(), list_offsets(items).astype(np.int64)
            named = pa.record_batch(keys, names=self.key_schema.names).cast(self.key_schema)
            yield KeyedBaskets(named, offsets, self._numbers(items))
            done += len(batch)
            self._workspace.progress.advance(len(batch))

    def _numbers(self, items: pa.Array) -> np.ndarray:
        numbers = self._rules.item_numbers.find([items]).astype(np.int64)
        self._seen["items"] += len(items)
        self._seen["known items"] += int(np.count_nonzero(numbers >= 0))
        if self._largest:  # unknown items add to the size, so they must stay apart
            others = fingerprint(items).low % 2**62 - 2**62 + _NO_ITEM
            numbers = np.where((numbers >= 0) | nulls(items), numbers, others)
        return numbers

    def _sorted(self) -> Iterator[KeyedBaskets]:
        schema = self.key_schema.append(pa.field("item", pa.int64()))
        rows = pa.RecordBatchReader.from_batches(schema, map(self._one_item_a_row, self._rows()))
        query = f"SELECT * FROM unsorted ORDER BY {', '.join(self.key_schema.names)}"
        with work_database(self._workspace) as database, database.registered("unsorted", rows):
            database.rebudget(shares.Recommending.sorting)
            for whole in _runs(database.stream(query, batch_rows=_ROWS_AT_ONCE)):
                if total := self._seen.pop("rows", 0):
                    self._workspace.phase("recommending", total)
                yield whole._replace(keys=whole.keys.cast(self.key_schema))
                self._workspace.progress.advance(len(whole.items))

    def _one_item_a_row(self, baskets: KeyedBaskets) -> pa.RecordBatch:
        keys, offsets, items = baskets
        if self._source.has_lists:
            sizes = np.diff(offsets)
            keys = keys.take(to_arrow(np.repeat(np.arange(len(keys)), np.maximum(sizes, 1))))
            items = np.insert(items, offsets[:-1][sizes == 0], _NO_ITEM)
        rows = keys.append_column("item", to_arrow(items))
        keyless = np.any([nulls(rows[name]) for name in self._source.basket_columns], axis=0)
        self._seen.update({"rows": len(rows), "keyless": int(np.count_nonzero(keyless))})
        return rows.filter(to_arrow(~keyless)) if keyless.any() else rows

    def _warn(self) -> None:
        seen, warn = self._seen, self._workspace.progress.warn
        if seen["items"] and not seen["known items"]:
            warn(
                "No item of the source is among the result's frequent items. Check --item, and "
                "that both spell items alike."
            )
        for reason, noun, remark in [
            ("keyless", "row", "with a NULL basket key"),
            ("too large", "basket", "above --max-basket-size"),
            ("in other groups", "basket", "in groups that the result does not have"),
        ]:
            if seen[reason]:
                warn(f"Left out {counted(seen[reason], noun)} {remark}.")


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[KeyedBaskets]:
    """The baskets of sorted rows. A batch's last basket waits, since the next may continue it."""
    waiting = None
    for batch in filter(len, batches):
        keys, items = batch.drop_columns("item"), to_numpy(batch["item"], np.int64)
        offsets = np.arange(len(batch) + 1)
        if waiting:
            held = np.unique(waiting.items[waiting.offsets[0] :])
            keys, items = pa.concat_batches([waiting.keys, keys]), np.concatenate([held, items])
            offsets = np.concatenate([[0], offsets + len(held)])
        low, high = row_fingerprint(keys.columns)
        firsts = np.flatnonzero(np.append(True, (low[1:] != low[:-1]) | (high[1:] != high[:-1])))
        baskets = KeyedBaskets(keys.take(to_arrow(firsts)), offsets[np.append(firsts, -1)], items)
        yield baskets.slice(0, len(firsts) - 1)
        waiting = baskets.slice(len(firsts) - 1, len(firsts))
    if waiting:
        yield waiting


def _sizes(offsets: np.ndarray, items: np.ndarray) -> np.ndarray:
    """The number of different items in each basket."""
    baskets = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    items = items[offsets[0] : offsets[-1]]
    items = items[np.lexsort((items, baskets))]
    repeated = (items == np.roll(items, 1)) & (np.diff(baskets, prepend=-1) == 0)
    return np.bincount(baskets[~repeated & (items != _NO_ITEM)], minlength=len(offsets) - 1)
