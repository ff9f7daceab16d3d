"""What is frequent in each group, as a table that the statements join."""

import numpy as np

from sqlmine.mined import thresholds
from sqlmine.miners.sam.work import Work
from sqlmine.options import Options

TOLERANCE = 1e-9


def least_scores(baskets: np.ndarray, options: Options) -> np.ndarray:
    """By group. An itemset's score is its count, or with penalties its weighted count."""
    least = thresholds(baskets, options, weighted=options.approximate)
    return np.maximum(least, 2 * TOLERANCE) if options.approximate else least


def reaches(scores: np.ndarray, least: np.ndarray) -> np.ndarray:
    return scores >= (least - TOLERANCE if scores.dtype == np.float64 else least)


def set_thresholds(
    work: Work, options: Options, baskets: np.ndarray, least: np.ndarray, mined: np.ndarray
) -> None:
    """From now on the statements see only the `mined` groups, with these least scores."""
    groups = np.flatnonzero(mined).astype(np.int32)
    columns = {"group_id": groups, "baskets": baskets[groups], "min_count": least[groups]}
    if options.approximate:
        columns["min_count"] = np.full(len(groups), options.min_exact_count, np.int64)
        columns["min_weighted"] = least[groups] - TOLERANCE
    work.drop(str(work.shared.get("thresholds")))
    work.shared["thresholds"] = work.upload("thresholds", **columns)
    work.shared["lowest_count"] = columns["min_count"].min() if len(groups) else 0
