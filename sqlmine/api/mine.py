"""source → baskets → a miner → staged itemsets → rules → published relations."""

from typing import Any

from sqlmine.options import Options
from sqlmine.pipeline import run
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result


def mine(source: Any, **options: Any) -> Result:
    """Find the frequent itemsets of `source`. The options are those of `sqlmine mine`.

    >>> result = mine([["tea", "milk"], ["tea"]], min_count=1)
    >>> result.itemsets().num_rows
    3
    """
    with Workspace(Options.parse(options)) as workspace:
        return run(source, workspace)
