"""Roughly how many itemsets a few thresholds would give."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pyarrow as pa

from sqlmine.baskets.sampling import sample_baskets
from sqlmine.mined import thresholds
from sqlmine.miners.lcm import open_lcm
from sqlmine.miners.lcm.estimating import Estimator, two_digits
from sqlmine.options import Options
from sqlmine.options.values import MIB, share
from sqlmine.refusals import check_baskets
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.jit import prepare_kernels
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source

_SUPPORTS = [share(f"{percent}%") for percent in (50, 20, 10, 5, 2, 1, 0.5, 0.1, 0.05, 0.01)]
_AROUND_GIVEN = [Fraction(4), Fraction(2), Fraction(1), Fraction(1, 2)]
_SAMPLE_BYTES = 64 * MIB
# Below this count in a sample, chance makes too many itemsets look frequent.
_LEAST_SAMPLE_COUNT = 12


def estimate_itemsets(given: Any, workspace: Workspace) -> pa.Table:
    options = workspace.options
    ladder = _ladder(options)
    with open_source(given, workspace) as source:
        prepare_kernels(workspace.progress)
        source, halvings = sample_baskets(source, *_sample_limits(ladder[-1], workspace), workspace)
        scale = 2**halvings
        lowest = replace(ladder[-1], min_count=(ladder[-1].min_count or 0) // scale)
        workspace = workspace.with_options(lowest)
        with open_lcm(source, workspace) as miner:
            check_baskets(miner.catalog)
            goal = miner.goal(lambda cubes: None)
            estimator = Estimator(replace(miner.whole_task(goal), share=0), goal, workspace)
            baskets = miner.catalog.baskets * scale
            largest = int(baskets.max())
            workspace.phase("estimating", len(ladder))
            rows: list[tuple[float, int, float]] = []
            for step in ladder:
                count = step.threshold(largest)
                if count > largest and step is not ladder[-1]:
                    continue
                in_sample = np.ceil(thresholds(baskets, step) / scale).astype(np.int64)
                if rows and scale > 1 and in_sample.max() < _LEAST_SAMPLE_COUNT:
                    break
                found = estimator.itemsets(in_sample)
                support = step.min_support or count / max(largest, 1)
                rows.append((float(support), count, two_digits(found)))
                workspace.progress.advance(1)
                if count == 1 or (len(ladder) > 4 and rows[-1][-1] > options.max_itemsets):
                    break
    columns = [to_arrow(np.array(column)) for column in zip(*rows, strict=True)]
    return pa.table(columns, names=["min_support", "min_count", "estimated_itemsets"])


def _ladder(options: Options) -> list[Options]:
    if not options.min_support and not options.min_count:
        return [replace(options, min_support=support) for support in _SUPPORTS]
    return [
        replace(
            options,
            min_support=options.min_support and options.min_support * factor,
            min_count=options.min_count and math.ceil(options.min_count * factor),
        )
        for factor in _AROUND_GIVEN
        if (options.min_support or 0) * factor <= 1
    ]


def _sample_limits(lowest: Options, workspace: Workspace) -> tuple[int, int]:
    """The most bytes and halvings that leave the lowest threshold something to count."""
    if lowest.group_by or lowest.weight:
        return 0, 0  # a small group or a heavy basket would be all or nothing
    if lowest.min_count and not lowest.min_support:
        return _SAMPLE_BYTES, max((lowest.min_count // _LEAST_SAMPLE_COUNT).bit_length() - 1, 0)
    return min(_SAMPLE_BYTES, shares.Reading.baskets.of(workspace.budget())), 62
