"""The one run, which `mine`, jobs and Spark all take.

open → transform → encode → mine → derive → publish
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from sqlmine.mined import Mined, Miner, StagedItemsets
from sqlmine.miners.spark import spark_wanted
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.store import Result, open_destination
from sqlmine.store.destination import PendingRun

# Lazy, since each of these needs large libraries that many runs can do without.
lazy from sqlmine.derive.recount import Recount
lazy from sqlmine.derive.rules import derive_rules
lazy from sqlmine.miners.lcm import open_lcm
lazy from sqlmine.miners.sam import open_sam
lazy from sqlmine.miners.spark.running import SparkRun, open_spark


class Hooks:
    """The points at which a job departs from a plain run, which these defaults describe."""

    params: Mapping[str, object] = frozendict()  # the values of a source's `$name`s
    recorded: Mapping[str, object] = frozendict()  # what the run log shows among the options

    def watch(self, source: Source) -> Source:
        return source

    def can_skip(self, pending: PendingRun) -> bool:
        """Whether the current result stands, so that there is nothing to mine."""
        return False

    def search(self, miner: Miner, workspace: Workspace) -> StagedItemsets:
        itemsets = StagedItemsets(miner.catalog, workspace)
        miner.mine(itemsets.append)
        return itemsets

    def finish(self) -> None:
        """Called after publishing or skipping, while the run still holds the result's name."""


def run(given: Any, workspace: Workspace, hooks: Hooks | None = None) -> Result:
    options, hooks = workspace.options, hooks or Hooks()
    with open_destination(workspace) as destination, ExitStack() as reading:
        destination.run.options |= hooks.recorded
        spark = None
        if spark_wanted(given, options):
            spark = reading.enter_context(open_spark(given, workspace))
            source = spark.source
        else:
            source = reading.enter_context(open_source(given, workspace, hooks.params))
        source.check_named_items(options)
        pending = destination.claim(source)
        mined = _mine(source, spark, pending, hooks, workspace)
        if mined and spark and spark.folder:
            return spark.publish(mined)
        reading.close()  # the source may lie in the file that the result goes to
        result = pending.publish(mined) if mined else pending.skip()
        hooks.finish()
        return result


def _mine(
    source: Source, spark: SparkRun | None, pending: PendingRun, hooks: Hooks, workspace: Workspace
) -> Mined | None:
    """Encode, mine and derive. Returning frees the miner's memory for publishing."""
    options, recount = workspace.options, None
    if not spark:
        source = hooks.watch(source)
        if pending.stored.earlier:
            recount = Recount(source, pending.stored.earlier, workspace)
            source = recount.source
    with spark.open_miner() if spark else _open_miner(source, workspace) as miner:
        if not spark and hooks.can_skip(pending):
            return None
        if spark and spark.folder and options.min_confidence is None:
            itemsets = StagedItemsets(miner.catalog, workspace)  # they stay on the executors
        else:
            itemsets = hooks.search(miner, workspace)
        mined = Mined(miner.catalog, itemsets, None)
        if options.min_confidence is not None:
            named = options.consequent
            consequents = source.typed_items(named, "consequent") if named else None
            mined.rules = derive_rules(itemsets, miner, workspace, consequents)
        return recount.added_to(mined, miner) if recount else mined


def _open_miner(source: Source, workspace: Workspace) -> AbstractContextManager[Miner]:
    return (open_sam if workspace.options.algorithm == "sam" else open_lcm)(source, workspace)
