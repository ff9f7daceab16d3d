"""The last step of both tests: customers and values, for only the itemsets that are still in."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from sqlmine.counter import ItemsetCounter
from sqlmine.runtime import shares
from sqlmine.runtime.arrays import from_lists, to_arrow, to_numpy
from sqlmine.runtime.batching import joined_to
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace


def with_holder_totals(
    found: Spool, required: np.ndarray, counter: ItemsetCounter, workspace: Workspace
) -> Iterator[pa.RecordBatch]:
    """Adds `customers` and `value`, and drops what too few customers stand behind."""
    options = workspace.options
    for batch in joined_to(shares.Deriving.wave.of(workspace.budget()), found, pa.concat_batches):
        customers, values = pa.nulls(len(batch), pa.int64()), pa.nulls(len(batch), pa.float64())
        evidence = to_numpy(batch["evidence"], np.float64)
        if options.customer or options.value:
            totals = counter.holder_totals(batch["codes"])
            values = to_arrow(totals.values) if options.value else values
            if options.customer:
                customers = to_arrow(totals.customers)
                evidence = evidence * (totals.customers / to_numpy(batch["count"], np.int64))
        batch = batch.drop_columns("evidence").append_column("evidence", to_arrow(evidence))
        batch = batch.append_column("customers", customers).append_column("value", values)
        yield batch.filter(to_arrow(evidence >= required[np.diff(from_lists(batch["codes"])[0])]))
    found.clear()
