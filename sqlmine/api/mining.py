"""The functions that read a source."""

import threading
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import Any, Unpack

import pyarrow as pa

from sqlmine.api.public import open_workspace, outliving, public
from sqlmine.options import Options
from sqlmine.options.keywords import CountOptions, EstimateOptions, MineOptions
from sqlmine.runtime import memory
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result
lazy from sqlmine import pipeline
lazy from sqlmine.api.estimating import estimate_itemsets
lazy from sqlmine.counting import count_itemsets
lazy from sqlmine.sources import open_source


@public
def mine(
    source: Any, *, progress: Progress | None = None, **options: Unpack[MineOptions]
) -> Result:
    """Find the frequent itemsets of a source, and with `min_confidence` their rules.

    >>> mine([["tea", "milk"], ["tea"]], min_count=1).itemsets().num_rows
    3

    Args:
        source: a file, a folder, a glob, a URL, a lake table, a SELECT, a table of `db`, an Arrow
            table or stream, a pandas, Polars or Spark frame, a DuckDB relation, or an iterable of
            baskets
        progress: a `sqlmine.Progress`, which hears of phases and warnings
    """
    parsed = Options.parse(options)
    if memory.owns_process and parsed.algorithm == "lcm":
        threading.Thread(target=_import_kernels, daemon=True).start()
    with Workspace(parsed, progress) as workspace:
        return pipeline.run(source, workspace)


@public
def count(
    source: Any,
    itemsets: Any,
    *,
    show_baskets: bool = False,
    progress: Progress | None = None,
    **options: Unpack[CountOptions],
) -> Any:
    """Count given itemsets exactly, frequent or not. The answer is a `pyarrow.Table`.

    >>> count([["tea", "milk"], ["tea"]], [["tea"], ["jam"]])["count"].to_pylist()
    [2, 0]

    Args:
        source, progress: as for `mine`
        itemsets: a list of lists of items, an Arrow list column, a table with the column `items`,
            or a file
        show_baskets: answer with the baskets that hold each itemset. They may be many, so they
            come as a `pyarrow.RecordBatchReader`
    """
    with ExitStack() as stack:
        workspace = stack.enter_context(open_workspace(options, progress))
        opened = stack.enter_context(open_source(source, workspace))
        counting = count_itemsets(opened, itemsets, workspace, show_baskets=show_baskets)
        rows = stack.enter_context(counting)
        return outliving(rows, stack) if show_baskets else rows.read_all()


@public
def estimate(
    source: Any, *, progress: Progress | None = None, **options: Unpack[EstimateOptions]
) -> pa.Table:
    """A row for each of a few thresholds: `min_support`, `min_count` and `estimated_itemsets`.

    The thresholds lie around the one given, or else run from 50% down. The estimate is infinite
    where there are too many to tell. With groups, `min_count` is that of the largest group.

    Args:
        source, progress: as for `mine`
    """
    with open_workspace(options, progress) as workspace:
        return estimate_itemsets(source, workspace)


def _import_kernels() -> None:
    """Import Numba while the source is opened. If that fails, the run's own import says why."""
    with suppress(Exception):
        import_module("sqlmine.miners.lcm")
