"""source → baskets → a miner → staged itemsets → rules → published relations."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from sqlmine.mined import Mined, Miner, StagedItemsets
from sqlmine.options import Options
from sqlmine.results import Result, open_destination
from sqlmine.results.earlier import Earlier
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.spark import spark_wanted


def mine(source: Any, **options: Any) -> Result:
    """Find the frequent itemsets of `source`. The options are those of `sqlmine mine`.

    >>> result = mine([["tea", "milk"], ["tea"]], min_count=1)
    >>> result.itemsets().num_rows
    3
    """
    with Workspace(Options.parse(options)) as workspace:
        return run(source, workspace)


def run(given: Any, workspace: Workspace) -> Result:
    if spark_wanted(given, workspace.options):
        from sqlmine.api.spark import run_on_spark

        return run_on_spark(given, workspace)
    with open_destination(workspace) as destination:
        with open_source(given, workspace) as source:
            destination.claim(source)
            mined = mine_source(source, workspace, earlier=destination.earlier)
        return destination.publish(mined)


def mine_source(
    source: Source,
    workspace: Workspace,
    opening: AbstractContextManager[Miner] | None = None,
    earlier: Earlier | None = None,
    search: Callable[[Miner, Spool], None] = lambda miner, itemsets: miner.mine(itemsets.append),
) -> Mined:
    """`search` fills the spool with the itemsets, once the miner has read the source."""
    options = workspace.options
    # Typed first, so that a bad one is refused before the mining.
    consequents = (
        source.typed_items(options.consequent, "consequent") if options.consequent else None
    )
    if earlier:
        from sqlmine.changes import Copy, with_recounts

        copy = Copy(source, workspace)
        source = copy.source
    with opening or open_miner(source, workspace) as miner:
        itemsets = StagedItemsets(miner.catalog, workspace)
        search(miner, itemsets)
        rules = None
        if options.min_confidence is not None:
            from sqlmine.rules import derive_rules

            rules = derive_rules(itemsets, miner, workspace, consequents)
        mined = Mined(miner.catalog, itemsets, rules)
        return with_recounts(mined, earlier, miner, copy, workspace) if earlier else mined


def open_miner(source: Source, workspace: Workspace) -> AbstractContextManager[Miner]:
    # Imported here, since each miner needs large libraries that the other does not.
    if workspace.options.algorithm == "sam":
        from sqlmine.sam import open_sam

        return open_sam(source, workspace)
    from sqlmine.lcm import open_lcm

    return open_lcm(source, workspace)
