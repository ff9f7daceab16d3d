"""Adding up the shards' groups and items into the catalog, and ranking the shards by it."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, fields
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from sqlmine.baskets.dictionary import NO_ROOM, Dictionary
from sqlmine.baskets.encoding import build_catalog, frequent_items, least_counts, ranking
from sqlmine.baskets.fingerprints import fingerprint, row_fingerprint
from sqlmine.baskets.grouping import padded
from sqlmine.baskets.reading import group_dictionary, too_many_groups
from sqlmine.baskets.recoding import Recoding
from sqlmine.baskets.rows import Rows
from sqlmine.baskets.selection import catalog_groups, find_members
from sqlmine.counter import Members
from sqlmine.errors import RunError
from sqlmine.mined import Catalog, Intake
from sqlmine.miners.spark.shards import ITEMS, SUMMARY, Summary, by_columns
from sqlmine.miners.spark.stages import Cluster, Message, fetch, stream
from sqlmine.refusals import check_total_weight
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.sources.batches import rebatch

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
    return _total(fetch(summaries), workspace)


def take_catalog(
    shards: DataFrame, total: Summary, source: Source, cluster: Cluster, workspace: Workspace
) -> Catalog:
    """Only the frequent items reach the driver."""
    options, distinct = workspace.options, []
    least = least_counts(total.baskets, options)
    size = 3 * total.item_bytes + _BYTES_PER_ITEM * total.items
    tasks = size // (cluster.task_memory // 8) + 1
    routed = cluster.run(
        shards.where(shards["to"] <= ITEMS), partial(_route_items, total.group_keys, tasks)
    )
    found = cluster.shuffle(routed, tasks, partial(_keep_frequent, least))
    if tasks > 1:
        found = cluster.keep(found)
        found.count()  # in parallel, since streaming runs one task at a time

    def batches() -> Iterator[pa.RecordBatch]:
        for batch, different in stream(found) if tasks > 1 else fetch(found):
            distinct.append(different)
            yield batch

    frequent = frequent_items(batches(), source.item_type, least, workspace)
    keys = dict(zip(source.group_names, total.group_keys, strict=True))
    catalog = build_catalog(keys, total.baskets, total.intake, frequent, options)[0]
    source.reading.skipped_rows = total.skipped_rows
    catalog.distinct_items, catalog.excluded = sum(distinct), total.excluded
    return catalog


def rank_shard(
    catalog: Catalog, required: pa.Array, messages: Iterator[Any], workspace: Workspace
) -> Iterator[Message]:
    """A shard's rows as ranks, sorted and merged."""
    groups = _shared_groups(list(catalog.group_keys.values()), next(messages))
    codes = ranking(catalog, required, workspace).codes
    first_rows: list[Rows] = []

    def items() -> Iterator[pa.RecordBatch]:
        for body in messages:
            if isinstance(body, Rows):
                return first_rows.append(body)
            yield body

    ranked = Members(catalog.items.take(to_arrow(codes)), catalog.group[codes])
    numbers, ranks, _ = find_members(items(), groups, ranked)
    recode = Recoding(numbers, ranks, len(codes))
    return (Message(0, recode(rows)) for rows in itertools.chain(first_rows, messages))


def _shared_groups(keys: list[pa.Array], shard: Summary) -> np.ndarray:
    """For each of the shard's groups, its position in `keys`."""
    positions = catalog_groups(shard.group_keys, keys)
    if positions.min(initial=0) < 0:
        raise RunError(SOURCE_CHANGED)
    return positions


def _pass_on_total(summaries: Iterator[Summary], workspace: Workspace) -> Iterator[Message]:
    yield Message(SUMMARY, _total(summaries, workspace))


def _total(summaries: Iterator[Summary], workspace: Workspace) -> Summary:
    groups, keys, skipped = group_dictionary(workspace), [], Counter[str]()
    baskets, weight, excluded = np.zeros((0, 1), np.int64), 0.0, frozenset[object]()
    sizes, intake = np.zeros(4, np.int64), np.zeros(len(fields(Intake)), np.uint64)
    for each in summaries:
        numbers = np.zeros(len(each.baskets), np.int32)
        if each.group_keys:
            numbers, firsts = groups.encode(row_fingerprint(each.group_keys))
            if numbers.min(initial=0) == NO_ROOM:
                raise too_many_groups(groups.size)
            keys.append([column.take(to_arrow(firsts)) for column in each.group_keys])
        check_total_weight(weight := weight + each.baskets.sum(dtype=np.float64))
        shape = int(numbers.max(initial=-1)) + 1, each.baskets.shape[1]
        baskets = padded(baskets, shape)
        baskets[numbers, : shape[1]] += each.baskets
        sizes += each.rows, each.occurrences, each.items, each.item_bytes
        intake += np.array(astuple(each.intake), np.uint64)  # checksums wrap around
        excluded |= each.excluded
        skipped += each.skipped_rows
    columns = [pa.concat_arrays(parts) for parts in zip(*keys, strict=True)]
    return Summary(columns, baskets, Intake(*intake.tolist()), excluded, skipped, *sizes.tolist())


def _route_items(
    keys: list[pa.Array], tasks: int, messages: Iterator[Any], workspace: Workspace
) -> Iterator[Message]:
    groups = to_arrow(_shared_groups(keys, next(messages)))
    for items in rebatch(messages):
        shared = items.set_column(1, "group", groups.take(items["group"]))
        yield from by_columns(shared, ["item"], tasks)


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
    occurring = Dictionary(len(items))
    occurring.encode(fingerprint(items["item"].take(to_arrow(firsts[counts > 0]))))
    yield Message(0, (kept.set_column(2, "count", to_arrow(counts[frequent])), occurring.size))
