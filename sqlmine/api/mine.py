"""source → baskets → a miner → staged itemsets → rules → published relations."""

from typing import Any

from sqlmine.api.mining import open_mining
from sqlmine.mined import Mined
from sqlmine.miners.spark import spark_wanted
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.store import Result, open_destination
from sqlmine.store.previous_runs import PreviousRuns
lazy from sqlmine.api.spark import run_on_spark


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
        return run_on_spark(given, workspace)
    with open_destination(workspace) as destination:
        with open_source(given, workspace) as source:
            pending = destination.claim(source)
            mined = _mine(source, pending.stored.earlier, workspace)
        return pending.publish(mined)


def _mine(source: Source, earlier: PreviousRuns | None, workspace: Workspace) -> Mined:
    """Returning frees the miner's memory for publishing."""
    with open_mining(source, earlier, workspace) as mining:
        itemsets = mining.search()
        return mining.derive(itemsets)
