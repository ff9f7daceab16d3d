"""A checksum of a source's rows that is the same in every process.

Each row is hashed by itself to 128 bits and the hashes are added, so the order of the rows and
their division into files make no difference.
"""

import numpy as np
import pyarrow as pa

from sqlmine.baskets.fingerprints import Fingerprints, combine, fingerprint, nulls
from sqlmine.sources.batches import list_offsets

_SEEDS = 0x243F6A8885A308D3, 0x13198A2E03707344  # digits of pi


def checksum(batch: pa.RecordBatch) -> tuple[int, int]:
    low, high = _row_hashes(batch.columns)
    return int(low.sum()), int(high.sum())


def _row_hashes(columns: list[pa.Array]) -> Fingerprints:
    lanes: list[np.ndarray] = []
    missing = np.zeros(len(columns[0]), np.int64)  # one bit for each column
    for position, column in enumerate(columns):
        words = _of_lists(column) if pa.types.is_list(column.type) else fingerprint(column, _SEEDS)
        if (absent := nulls(column)).any():
            missing += absent.astype(np.int64) << (position % 63)
            words = Fingerprints(*(lane * ~absent[: len(lane)] for lane in words))
        lanes += words
    return combine([*lanes, missing], _SEEDS)


def _of_lists(lists: pa.Array) -> Fingerprints:
    """The sum over each list, so that the order within a basket makes no difference either."""
    offsets = list_offsets(lists)
    running = (np.concatenate([[0], np.cumsum(lane)]) for lane in _row_hashes([lists.flatten()]))
    return Fingerprints(*(np.diff(totals[offsets]) for totals in running))
