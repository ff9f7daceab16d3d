"""From rows anywhere in a source to shards of whole baskets.

A shard numbers its own groups and items, as one machine does. Its messages are a `Summary`, then
its items in the order of their numbers, then its rows, and with --customer or --value its details.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from sqlmine.baskets.fingerprints import row_fingerprint
from sqlmine.baskets.holders import DETAILED
from sqlmine.baskets.reading import RawBaskets, read_baskets
from sqlmine.baskets.rows import Rows
from sqlmine.baskets.table import OccurrenceTable
from sqlmine.mined import Intake, Needs
from sqlmine.miners.spark.inputs import Input, Share, read_share
from sqlmine.miners.spark.stages import Cluster, Message, by_hash
from sqlmine.options.values import MIB
from sqlmine.runtime import shares
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.sources.batches import rebatch

SUMMARY, ITEMS, ROWS, DETAILS = range(4)
CHUNK_BYTES = 2 * MIB
# The same in every process. A collision only puts two keys on one executor.
ROUTING_SEEDS = 1, 2
_BYTES_PER_RECEIVER = MIB // 16


@dataclass
class Summary:
    """Of one shard, or of several together."""

    group_keys: list[pa.Array]
    baskets: np.ndarray  # N by group and band
    intake: Intake
    excluded: frozenset[object]
    skipped_rows: Counter[str]
    rows: int  # baskets, whatever their weights
    occurrences: int
    items: int  # different ones in each shard, added up
    item_bytes: int


def form_shards(given: Input, needs: Needs, cluster: Cluster) -> tuple[DataFrame, int]:
    """The shards, and their number."""
    source = given.source
    if not source.basket_columns:
        work = partial(_shard_in_place, given.share, source, needs)
        return cluster.read(given.partitions, work), given.tasks
    routed = cluster.read(given.partitions, partial(_route, given.share, source, given.shards))
    return cluster.shuffle(routed, given.shards, partial(_shard, source, needs)), given.shards


def by_columns(batch: pa.RecordBatch, names: list[str], tasks: int) -> Iterator[Message]:
    """Rows that agree in these columns go to the same task."""
    return by_hash(batch, row_fingerprint([batch[n] for n in names], ROUTING_SEEDS).low, tasks)


def _route(
    share: Share,
    source: Source,
    shards: int,
    batches: Iterator[pa.RecordBatch],
    workspace: Workspace,
) -> Iterator[Message]:
    key = source.group_columns + source.basket_columns
    # With many shards, rows wait until there are enough for a message to each.
    enough = min(shards * _BYTES_PER_RECEIVER, shares.Reading.details.of(workspace.budget()))
    pieces = read_share(share, source, batches, workspace)
    for batch in joined_to(enough, pieces, pa.concat_batches):
        yield from by_columns(batch, key, shards)
    yield Message(0, source.reading.skipped_rows)


def _shard_in_place(
    share: Share,
    source: Source,
    needs: Needs,
    batches: Iterator[pa.RecordBatch],
    workspace: Workspace,
) -> Iterator[Message]:
    return _shard(source, needs, read_share(share, source, batches, workspace), workspace)


def _shard(
    source: Source, needs: Needs, bodies: Iterator[Any], workspace: Workspace
) -> Iterator[Message]:
    skipped = source.reading.skipped_rows

    def batches() -> Iterator[pa.RecordBatch]:
        for body in bodies:
            if isinstance(body, Counter):  # the rows that a reading task skipped
                skipped.update(body)
            else:
                yield body

    raw = read_baskets(replace(source, batches=lambda: rebatch(batches())), needs, workspace)
    keys = list(raw.group_keys.values())
    keys = keys or [pa.nulls(0, source.schema.field(name).type) for name in source.group_columns]
    sizes = raw.table.rows, raw.table.items, raw.items.rows, sum(each.nbytes for each in raw.items)
    yield Message(SUMMARY, Summary(keys, raw.baskets, raw.intake, raw.excluded, skipped, *sizes))
    yield from (Message(ITEMS, items) for items in raw.items)
    for stretch in raw.table.stretches(CHUNK_BYTES):
        yield Message(ROWS, raw.table.read(stretch))
    yield from (Message(DETAILS, batch) for batch in raw.detailed)


def restored(messages: Iterator[Any], workspace: Workspace) -> RawBaskets:
    """A shard's baskets as its task had read them."""
    summary: Summary = next(messages)
    scratch, budget = workspace.scratch, workspace.budget()
    table = OccurrenceTable(scratch, shares.Reading.baskets.of(budget))
    detailed = Spool(DETAILED, scratch, shares.Reading.details.of(budget))
    items = Spool(pa.schema([]), scratch, shares.Reading.item_names.of(budget))
    for body in messages:
        (
            table if isinstance(body, Rows) else detailed if body.schema == DETAILED else items
        ).append(body)
    keys = {str(position): column for position, column in enumerate(summary.group_keys)}
    return RawBaskets(
        table, detailed, items, keys, summary.baskets, summary.intake, summary.excluded
    )
