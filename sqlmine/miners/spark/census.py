"""Adding up the shards' groups and items into the catalog, and ranking the shards by it."""

import itertools
from collections.abc import Iterator
from dataclasses import astuple, fields
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from sqlmine.baskets.dictionary import NO_ROOM, Dictionary
from sqlmine.baskets.encoding import build_catalog, frequent_items, least_counts, ranking
from sqlmine.baskets.fingerprints import row_fingerprint
from sqlmine.baskets.reading import group_dictionary, too_many_groups
from sqlmine.baskets.recoding import Recoding
from sqlmine.errors import RunError
from sqlmine.mined import Catalog, Intake
from sqlmine.miners.spark.shards import ROWS, SUMMARY, Summary, by_columns
from sqlmine.miners.spark.stages import Cluster, Message, fetch, stream
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.sources.batches import rebatch
from sqlmine.sources.refusals import check_total_weight, no_baskets

SOURCE_CHANGED = (
    "The source gave other rows when Spark read a part of it again. Mine data that stays as it "
    "is; write a random sample to Parquet first."
)
_MOST_SUMMARIES = 32  # that reach the driver
_BYTES_PER_ITEM = 128  # besides its name, while a task adds up counts


def summarize(shards: DataFrame, count: int, cluster: Cluster, workspace: Workspace) -> Summary:
    summaries = shards.where(shards["to"] == SUMMARY)
    if count > _MOST_SUMMARIES:
        numbered = summaries.withColumn("to", functions.spark_partition_id())
        summaries = cluster.shuffle(numbered, _MOST_SUMMARIES, _pass_on_total)
    total = _total(fetch(summaries), workspace)
    if not len(total.baskets):
        raise no_baskets(total.intake)
    return total


def take_catalog(
    shards: DataFrame, total: Summary, source: Source, cluster: Cluster, workspace: Workspace
) -> Catalog:
    """Only the frequent items reach the driver."""
    options = workspace.options
    least = least_counts(total.baskets, options)
    size = 3 * total.item_bytes + _BYTES_PER_ITEM * total.items
    tasks = size // (cluster.task_memory // 8) + 1
    routed = cluster.run(
        shards.where(shards["to"] != ROWS), partial(_route_items, total.group_keys, tasks)
    )
    found = cluster.shuffle(routed, tasks, partial(_keep_frequent, least))
    if tasks > 1:
        found = cluster.keep(found)
        found.count()  # in parallel, since streaming runs one task at a time
    counted = (
        (batch.select(["item", "group"]), np.arange(len(batch)), to_numpy(batch["count"], np.int64))
        for batch in (stream(found) if tasks > 1 else fetch(found))
    )
    frequent = frequent_items(counted, source.item_type, least, workspace)
    keys = dict(zip(source.group_names, total.group_keys, strict=True))
    return build_catalog(keys, total.baskets, total.intake, frequent, options)[0]


def rank_shard(
    catalog: Catalog, required: pa.Array, messages: Iterator[Any], workspace: Workspace
) -> Iterator[Message]:
    """A shard's rows as ranks, sorted and merged."""
    summary: Summary = next(messages)
    groups = _shared_groups(list(catalog.group_keys.values()), summary)
    codes = to_arrow(ranking(catalog, required, workspace).codes)
    ranks = _Index([to_arrow(catalog.group).take(codes), catalog.items.take(codes)])
    # By rank: the shard's number for the item, or one that it does not use.
    numbers, first = summary.items + np.arange(len(codes)), 0
    for message in messages:
        if not isinstance(message, pa.RecordBatch):
            recode = Recoding(numbers)
            yield from (Message(0, recode(rows)) for rows in itertools.chain([message], messages))
            return
        found = ranks.find([groups.take(message["group"]), message["item"]])
        numbers[found[found >= 0]] = first + np.flatnonzero(found >= 0)
        first += len(message)


class _Index:
    """Finds rows among distinct known ones."""

    def __init__(self, known: list[pa.Array]) -> None:
        self._dictionary = Dictionary(len(known[0]), len(known[0]))
        self._dictionary.encode(row_fingerprint(known))

    def find(self, columns: list[pa.Array]) -> np.ndarray:
        """Each row's position, or a negative number."""
        return self._dictionary.encode(row_fingerprint(columns))[0]


def _shared_groups(keys: list[pa.Array], shard: Summary) -> pa.Array:
    """For each of the shard's groups, its position in `keys`."""
    positions = _Index(keys).find(shard.group_keys) if keys else np.zeros(1, np.int32)
    if positions.min(initial=0) < 0:
        raise RunError(SOURCE_CHANGED)
    return to_arrow(positions)


def _pass_on_total(summaries: Iterator[Summary], workspace: Workspace) -> Iterator[Message]:
    yield Message(SUMMARY, _total(summaries, workspace))


def _total(summaries: Iterator[Summary], workspace: Workspace) -> Summary:
    groups, keys = group_dictionary(workspace), []
    baskets, weight = np.zeros(0, np.int64), 0.0
    sizes, intake = np.zeros(4, np.int64), np.zeros(len(fields(Intake)), np.int64)
    for each in summaries:
        numbers = np.zeros(len(each.baskets), np.int32)
        if each.group_keys:
            numbers, firsts = groups.encode(row_fingerprint(each.group_keys))
            if numbers.min(initial=0) == NO_ROOM:
                raise too_many_groups(groups.size)
            keys.append([column.take(to_arrow(firsts)) for column in each.group_keys])
        check_total_weight(weight := weight + each.baskets.sum(dtype=np.float64))
        baskets = np.pad(baskets, (0, max(int(numbers.max(initial=-1)) + 1 - len(baskets), 0)))
        baskets[numbers] += each.baskets
        sizes += each.rows, each.occurrences, each.items, each.item_bytes
        intake += astuple(each.intake)
    columns = [pa.concat_arrays(parts) for parts in zip(*keys, strict=True)]
    return Summary(columns, baskets, Intake(*intake.tolist()), *sizes.tolist())


def _route_items(
    keys: list[pa.Array], tasks: int, messages: Iterator[Any], workspace: Workspace
) -> Iterator[Message]:
    groups = _shared_groups(keys, next(messages))
    for items in rebatch(messages):
        shared = items.set_column(1, "group", groups.take(items["group"]))
        yield from by_columns(shared, ["item", "group"], tasks)


def _keep_frequent(
    least: np.ndarray, batches: Iterator[pa.RecordBatch], workspace: Workspace
) -> Iterator[Message]:
    if not (received := list(batches)):
        return
    items = pa.concat_batches(received)
    keys = row_fingerprint([items["group"], items["item"]])
    numbers, firsts = Dictionary(len(items)).encode(keys)
    counts = np.zeros(len(firsts), np.int64)
    np.add.at(counts, numbers, to_numpy(items["count"], np.int64))
    frequent = counts >= least[to_numpy(items["group"], np.int32)[firsts]]
    kept = items.take(to_arrow(firsts[frequent]))
    yield Message(0, kept.set_column(2, "count", to_arrow(counts[frequent])))
