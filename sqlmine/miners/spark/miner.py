"""LCM on Spark as a Miner. This is the driver's side: it sees counts and itemsets, no baskets."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from sqlmine.baskets.fingerprints import combine
from sqlmine.counter import Members
from sqlmine.mined import Needs, Sink, check_itemset_limit
from sqlmine.miners.lcm.in_memory import sparse_bytes
from sqlmine.miners.lcm.pairs import frequent_bits
from sqlmine.miners.spark import census
from sqlmine.miners.spark.counting import SparkCounter
from sqlmine.miners.spark.inputs import Input
from sqlmine.miners.spark.partitions import (
    Plan,
    count_shard_pairs,
    mine_partition,
    project_shard,
)
from sqlmine.miners.spark.shards import DETAILS, ROUTING_SEEDS, form_shards
from sqlmine.miners.spark.stages import Cluster, Message, by_hash, fetch, stream
from sqlmine.options.values import MIB
from sqlmine.runtime.arrays import from_lists
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources.batches import rebatch

_FETCH_BYTES = 32 * MIB  # of itemsets, that the driver takes at a time
_PARTITIONS_PER_SLOT = 2


class Found(NamedTuple):
    """Batches of itemsets that wait on the executors."""

    batches: DataFrame
    itemsets: np.ndarray  # by partition
    nbytes: int


class SparkLcm:
    def __init__(self, given: Input, needs: Needs, cluster: Cluster, workspace: Workspace) -> None:
        self._cluster, self._workspace = cluster, workspace
        source, options = given.source, workspace.options
        required = source.typed_items(options.require_item, "require_item")
        prepare_kernels(workspace.progress)

        workspace.phase("forming baskets")
        shards, count = form_shards(given, needs, cluster)
        self._shards = shards = cluster.keep(shards)
        self._total = total = census.summarize(shards, count, cluster, workspace)
        workspace.phase("counting items")
        self.catalog = census.take_catalog(shards, total, source, cluster, workspace)
        self._ranked = cluster.keep(
            cluster.run(
                shards.where(shards["to"] != DETAILS),
                partial(census.rank_shard, self.catalog, required),
            )
        )
        # A shard never sends more counters than it holds items.
        counter_bytes = min(4 * total.occurrences // count + MIB // 16, cluster.task_memory // 8)
        self._plan = Plan(self.catalog, required, counter_bytes)

    def mine(self, sink: Sink) -> None:
        self._deliver(self.found, sink)

    def counter(self, members: Members | None = None) -> SparkCounter:
        return SparkCounter(self._plan, members, self._shards, self._ranked, self._cluster)

    @cached_property
    def found(self) -> Found:
        """Runs the search, once."""
        cluster, catalog, options = self._cluster, self.catalog, self._workspace.options
        if not len(catalog.count):
            return Found(self._ranked.limit(0), np.zeros(1, np.int64), 0)
        rows, partitions = self.partition()
        self._workspace.phase("mining")
        work = partial(mine_partition, self._plan, partitions)
        batches = cluster.keep(cluster.shuffle(rows, partitions, work))
        columns = functions.spark_partition_id(), "to", "size", functions.length("body")
        sizes = batches.select(*columns).toArrow().columns
        partition, group, itemsets, nbytes = (column.to_numpy() for column in sizes)
        check_itemset_limit(np.bincount(group, itemsets), catalog, options)
        by_partition = np.bincount(partition, itemsets, partitions).astype(np.int64)
        return Found(batches, by_partition, int(nbytes.sum()))

    def partition(self) -> tuple[DataFrame, int]:
        """The rows for the item partitions, not yet shuffled, and the number of those."""
        cluster, catalog, total, plan = self._cluster, self.catalog, self._total, self._plan
        self._workspace.phase("counting pairs")
        least = int(catalog.min_count[catalog.group].min())
        bits = cluster.add_up(
            cluster.run(self._ranked, partial(count_shard_pairs, plan)),
            min(plan.counter_bytes // 4, len(catalog.count) ** 2 // 2),
            partial(frequent_bits, min_count=least),
        )
        volume = total.occurrences * sparse_bytes(1, total.occurrences // total.rows // 2, True)
        partitions = max(volume // (cluster.task_memory // 4), _PARTITIONS_PER_SLOT * cluster.slots)
        partitions = min(partitions, len(catalog.count))
        return cluster.run(self._ranked, partial(project_shard, plan, bits, partitions)), partitions

    def _deliver(self, found: Found, sink: Sink) -> None:
        self._workspace.phase("fetching itemsets", int(found.itemsets.sum()))
        cluster, pieces = self._cluster, found.nbytes // _FETCH_BYTES + 1
        if not found.nbytes:
            return
        if pieces == 1:
            batches = fetch(found.batches)
        else:
            # Spark hands over whole partitions, and one of the search's may be of any size.
            spread = cluster.run(found.batches, partial(_spread, pieces))
            batches = stream(spread.repartitionById(pieces, spread["to"]))
        for batch in rebatch(batches):
            sink(batch)
            self._workspace.progress.advance(len(batch))


def _spread(
    pieces: int, batches: Iterator[pa.RecordBatch], workspace: Workspace
) -> Iterator[Message]:
    for batch in rebatch(batches):
        offsets, codes = from_lists(batch["codes"])
        mixed = combine([codes[offsets[0] : offsets[-1]]], ROUTING_SEEDS).low
        yield from by_hash(batch, np.add.reduceat(mixed, offsets[:-1] - offsets[0]), pieces)
