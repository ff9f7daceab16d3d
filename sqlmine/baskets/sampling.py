"""A random share of a source's baskets, each of them whole."""

import itertools
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sqlmine.baskets.fingerprints import combine, fingerprint
from sqlmine.runtime.arrays import to_arrow
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source


def sample_baskets(
    source: Source, most_bytes: int, most_halvings: int, workspace: Workspace
) -> tuple[Source, int]:
    """One basket in 2**halvings, and that number: halves until the sample fits, if it may."""
    held: list[tuple[pa.RecordBatch, np.ndarray]] = []
    halvings = size = 0

    def thinned(batch: pa.RecordBatch, lots: np.ndarray) -> tuple[pa.RecordBatch, np.ndarray]:
        drawn = np.flatnonzero(lots & (2**halvings - 1) == 0)
        return batch.take(to_arrow(drawn)), lots[drawn]

    def with_lots(batch: pa.RecordBatch) -> tuple[pa.RecordBatch, np.ndarray]:
        workspace.progress.advance(batch.num_rows)
        if not source.basket_columns:
            return batch, np.random.default_rng().integers(2**62, size=batch.num_rows)
        lanes = [lane for name in source.basket_columns for lane in fingerprint(batch[name])]
        return batch, combine(lanes).low

    workspace.phase("sampling", source.rows)
    coming = (thinned(*with_lots(batch)) for batch in source.batches() if batch.num_rows)
    for piece in coming:
        held.append(piece)
        size += piece[0].nbytes
        while size > most_bytes and halvings < most_halvings:
            halvings += 1
            held = [thinned(*piece) for piece in held]
            size = sum(batch.nbytes for batch, _ in held)
        if halvings == most_halvings:
            break
    batches = (batch for batch, _ in itertools.chain(held, coming))
    return replace(source, batches=lambda: batches, query=None, rows=None), halvings
