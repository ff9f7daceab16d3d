"""Folding associations into the larger ones that explain them, so that lists show each once."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlmine.baskets.dictionary import Index
from sqlmine.baskets.fingerprints import Fingerprints
from sqlmine.derive.associations.itemsets import SetFingerprints, by_size
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import to_arrow, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

# Of wholes with equal evidence the longer wins, and then the one with the higher codes.
_RANKING = np.dtype([("evidence", float), ("size", int), ("codes", "S32"), ("itemset_id", int)])


def with_part_of(associations: Spool, codes: int, workspace: Workspace) -> Spool:
    """Adds `part_of`: of the larger associations that hold one in at least half of its baskets,
    the id of that with the most evidence."""
    fingerprints, budget = SetFingerprints(codes), workspace.budget()
    folded = Spool(associations.schema, workspace.scratch, shares.Deriving.found.of(budget))
    for parts in joined_to(shares.Deriving.candidates.of(budget), associations, pa.concat_batches):
        prints = np.empty((2, len(parts)), np.int64)
        for rows, sets in by_size(parts["codes"], 2):
            prints[:, rows] = fingerprints(sets)
        index, counts = Index(Fingerprints(*prints)), to_numpy(parts["count"], np.int64)
        best = np.zeros(len(parts), _RANKING)
        for batch in associations:
            workspace.check()
            for rows, sets in by_size(batch["codes"], 3):
                wholes = _ranking(batch, rows, sets)
                order = np.argsort(wholes)
                sets, own = sets[order], to_numpy(batch["count"], np.int64)[rows[order]]
                last = np.full(len(parts), -1)  # the place of the best whole for each part
                for size in range(2, sets.shape[1]):
                    for columns in combinations(range(sets.shape[1]), size):
                        part = index.find(fingerprints(sets[:, columns]))
                        holds = np.flatnonzero((part >= 0) & (own >= counts[part] - own))
                        np.maximum.at(last, part[holds], holds)
                held = np.flatnonzero(last >= 0)
                rivals = np.stack([best[held], wholes[order[last[held]]]], axis=1)
                best[held] = np.sort(rivals, axis=1)[:, 1]
        ids = best["itemset_id"].copy()
        part_of = pc.if_else(to_arrow(ids > 0), to_arrow(ids), pa.nulls(len(ids)))
        folded.append(parts.append_column("part_of", part_of))
    associations.clear()
    return folded


def _ranking(batch: pa.RecordBatch, rows: np.ndarray, sets: np.ndarray) -> np.ndarray:
    wholes = np.empty(len(rows), _RANKING)
    wholes["evidence"], wholes["size"] = (
        to_numpy(batch["evidence"], np.float64)[rows],
        sets.shape[1],
    )
    wholes["codes"] = sets.astype(">i4").view(f"S{4 * sets.shape[1]}")[:, 0]
    wholes["itemset_id"] = to_numpy(batch["itemset_id"], np.int64)[rows]
    return wholes
