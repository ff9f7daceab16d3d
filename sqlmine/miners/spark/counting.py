"""The counter of given itemsets for baskets on executors: each shard runs that of one machine."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sqlmine.baskets.holders import total_holders
from sqlmine.baskets.rows import Rows
from sqlmine.baskets.selection import KernelCounter
from sqlmine.counter import HolderTotals, Members
from sqlmine.mined import Catalog
from sqlmine.miners.spark.partitions import Plan
from sqlmine.miners.spark.shards import DETAILS, ROWS, restored
from sqlmine.miners.spark.stages import Cluster, Message, by_hash, in_slices
from sqlmine.runtime.arrays import to_numpy
from sqlmine.runtime.workspace import Workspace


class SparkCounter:
    """An `ItemsetCounter`. `ranked` has the shards with only the catalog's items."""

    def __init__(
        self,
        plan: Plan,
        members: Members | None,
        shards: DataFrame,
        ranked: DataFrame,
        cluster: Cluster,
    ) -> None:
        catalog, self._cluster, self._shards = plan.catalog, cluster, shards
        self._ranked = None if members else partial(cluster.run, ranked)
        self._plan, self._members = plan, members or Members(catalog.items, catalog.group)

    def count(self, itemsets: pa.ListArray) -> np.ndarray:
        if not self._ranked:
            return self.count_by_band(itemsets, 1)[:, 0]
        slices = self._ranked(partial(_count_ranked, self._plan, itemsets))
        return self._cluster.add_up(slices, len(itemsets), np.asarray)

    def count_by_band(self, itemsets: pa.ListArray, bands: int) -> np.ndarray:
        work = partial(_count_by_band, self._plan.catalog, self._members, itemsets, bands)
        slices = self._cluster.run(self._shards.where(self._shards["to"] != DETAILS), work)
        return self._cluster.add_up(slices, len(itemsets) * bands, np.asarray).reshape(-1, bands)

    def holder_totals(self, itemsets: pa.ListArray) -> HolderTotals:
        """Customers add up once each one's baskets are in one task."""
        cluster, tasks = self._cluster, self._shards.rdd.getNumPartitions()
        route = partial(_route_by_customer, self._plan.catalog, self._members, tasks)
        routed = cluster.run(self._shards.where(self._shards["to"] != ROWS), route)
        slices = cluster.shuffle(routed, tasks, partial(_total, len(self._members.items), itemsets))
        customers, values = cluster.add_up(slices, 2 * len(itemsets), np.asarray).reshape(2, -1)
        return HolderTotals(customers.astype(np.int64), values)

    def close(self) -> None:
        """It keeps nothing."""


def _count_ranked(
    plan: Plan, itemsets: pa.ListArray, shard: Iterator[Rows], workspace: Workspace
) -> Iterator[Message]:
    return in_slices(plan.miner(shard, workspace).counter().count(itemsets))


def _count_by_band(
    catalog: Catalog,
    members: Members,
    itemsets: pa.ListArray,
    bands: int,
    shard: Iterator[Any],
    workspace: Workspace,
) -> Iterator[Message]:
    counter = KernelCounter(restored(shard, workspace), catalog, members, workspace)
    return in_slices(counter.count_by_band(itemsets, bands).reshape(-1))


def _route_by_customer(
    catalog: Catalog, members: Members, tasks: int, shard: Iterator[Any], workspace: Workspace
) -> Iterator[Message]:
    for batch in KernelCounter(restored(shard, workspace), catalog, members, workspace).details():
        customers = to_numpy(batch["customer"], np.int64)
        yield from by_hash(batch, customers, tasks)


def _total(
    members: int, itemsets: pa.ListArray, details: Iterator[pa.RecordBatch], workspace: Workspace
) -> Iterator[Message]:
    return in_slices(
        np.concatenate(total_holders(details, np.arange(members), itemsets, workspace))
    )
