"""A fingerprint of all that decides a result: the rows, the options and sqlmine's version.

Each row is hashed by itself to 128 bits and the hashes are added, so the order of the rows and
their division into files make no difference.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, replace

import numpy as np
import pyarrow as pa

import sqlmine
from sqlmine.derive.recount.copy import frozen, stays_in_database
from sqlmine.options import Options
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Query, Source
lazy from sqlmine.jobs.row_hashes import row_hashes
lazy from sqlmine.miners.sam.insertions import read_penalties
lazy from sqlmine.runtime.jit import prepare_kernels

# The sections of options that cannot change a result; the rows show what those of the source did.
_IRRELEVANT = ("source", "results", "resources")


class Content:
    """Give `source` to the miner. Once it has read, `fingerprint` describes what it read."""

    def __init__(self, source: Source, workspace: Workspace) -> None:
        self._original = source
        self._settings = _settings(source, workspace)
        self._sums = [0, 0, 0]
        if stays_in_database(source, workspace):
            workspace.phase("reading")
            self.source = frozen(source)
            assert self.source.query
            self._sums = _sums_in_database(self.source.query)
        else:
            # Numba is slow to load, and must be resident before the miner sizes its buffers.

            self._row_hashes = row_hashes
            prepare_kernels(workspace.progress)
            self.source = replace(source, batches=self._passing)

    def fingerprint(self) -> str:
        sums = [total % 2**64 for total in self._sums]
        return hashlib.sha256(ascii([self._settings, sums]).encode()).hexdigest()[:32]

    def _passing(self) -> Iterator[pa.RecordBatch]:
        for batch in self._original.batches():
            if len(batch):
                sums = [
                    len(batch),
                    *(int(np.sum(lane)) for lane in self._row_hashes(batch.columns)),
                ]
                self._sums = [total + more for total, more in zip(self._sums, sums, strict=True)]
            yield batch


def _sums_in_database(query: Query) -> list[int]:
    [sums] = query.database.fetch(query.database.sql("jobs/fingerprint", source=query.sql))
    return [int(total or 0) for total in sums]


def _settings(source: Source, workspace: Workspace) -> list[object]:
    options = workspace.options
    deciding = {
        each.name for each in fields(Options) if each.metadata["section"] not in _IRRELEVANT
    }
    chosen = {name: value for name, value in options.changed().items() if name in deciding}
    if options.penalties is not None:
        items, penalties = read_penalties(source, workspace)
        chosen["penalties"] = sorted(zip(items.to_pylist(), penalties.tolist(), strict=True))
    columns = [(column.name, str(column.type)) for column in source.schema]
    return [sqlmine.__version__, columns, source.group_names, source.from_text, chosen]
