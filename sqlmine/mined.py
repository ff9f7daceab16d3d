"""What every miner produces, and what rules and results are made from.

Items travel as codes: positions in the catalog. An item has one code in each group in which it
is frequent, and codes ascend by group and then by item. So a list of ascending codes is a sorted
itemset, and any of its codes tells its group.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa

from sqlmine.errors import LimitError, counted, more_than
from sqlmine.options import Options
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace

CODES = pa.list_(pa.int32())
ITEMSETS = pa.schema([("codes", CODES), ("count", pa.int64())])
APPROXIMATE_ITEMSETS = ITEMSETS.append(pa.field("weighted_count", pa.float64()))
RULES = pa.schema(
    [
        ("antecedent", CODES),
        ("consequent", CODES),
        ("count", pa.int64()),
        ("antecedent_count", pa.int64()),
        ("consequent_count", pa.int64()),
        ("p_value", pa.float64()),
    ]
)

Sink = Callable[[pa.RecordBatch], None]


@dataclass
class Intake:
    """What was read, dropped and merged on the way in. An item of a list counts as a row."""

    rows: int = 0
    null_baskets: int = 0  # rows left out for a NULL in the basket key
    null_items: int = 0  # other rows whose item is NULL
    repeated_items: int = 0  # rows that repeat an item of their basket, excluded items aside
    large_baskets: int = 0  # baskets left out by --max-basket-size


@dataclass
class Catalog:
    """The groups and their frequent items. Without --group-by there is one group."""

    group_keys: dict[str, pa.Array]  # by group: the --group-by columns, under the source's names
    baskets: np.ndarray  # int64 by group: N
    min_count: np.ndarray  # int64 by group; --top-k raises it while mining
    skipped: np.ndarray  # bool by group: smaller than --min-group-size, so it has no items

    items: pa.Array  # by code: the item, in the source's type
    group: np.ndarray  # int32 by code
    count: np.ndarray  # int64 by code; a code whose count is below min_count is not published
    intake: Intake
    weighted_count: np.ndarray | None = None  # float64 by code, in approximate runs
    outranked: np.ndarray | None = None  # bool by code, there: below the threshold of --top-k

    def describe_group(self, group: int) -> str:
        keys = (f"{name}={values[group].as_py()!r}" for name, values in self.group_keys.items())
        return ", ".join(keys)


class Miner(Protocol):
    """A source, read and ready to be mined."""

    catalog: Catalog

    def mine(self, sink: Sink) -> None:
        """Pass every itemset that the options ask for to `sink`, in batches of a few megabytes."""

    def count(self, itemsets: Iterable[pa.ListArray]) -> Iterator[np.ndarray]:
        """For each batch of non-empty itemsets, as ascending codes: their exact int64 counts."""


class Finished(NamedTuple):
    """What an interrupted run had done."""

    items: np.ndarray  # codes
    itemsets: Iterable[pa.RecordBatch]  # all that those items own


NOTHING_FINISHED = Finished(np.empty(0, np.int32), ())


@runtime_checkable
class ResumableMiner(Miner, Protocol):
    """Each itemset is owned by one item, the same one in every run on the same input."""

    def mine_in_steps(
        self, sink: Sink, finished: Finished = NOTHING_FINISHED, waves: int = 1
    ) -> Iterator[np.ndarray]:
        """As `mine`, without the `finished` items. Yields the codes of items as they finish."""


@dataclass
class Mined:
    """Everything that a run publishes."""

    catalog: Catalog
    itemsets: Spool
    rules: Spool | None


class StagedItemsets(Spool):
    """Where a miner's itemsets wait to be published. Its `append` is the miner's sink."""

    def __init__(self, catalog: Catalog, workspace: Workspace) -> None:
        self._catalog, self._options = catalog, workspace.options
        self._counting = threading.Lock()
        self._offered = 0
        schema = APPROXIMATE_ITEMSETS if self._options.approximate else ITEMSETS
        super().__init__(schema, workspace.scratch, workspace.budget() // 8)

    def append(self, batch: pa.RecordBatch) -> None:
        with self._counting:
            self._offered += batch.num_rows
            if self._offered > self._options.max_itemsets:
                group = self._catalog.group[batch["codes"][0][0].as_py()]
                raise too_many_itemsets(self._catalog, group, self._options)
        super().append(batch)


def too_many_itemsets(catalog: Catalog, group: int, options: Options) -> LimitError:
    """The refusal for a run that passes --max-itemsets while it mines this group."""
    message = more_than(options.max_itemsets, "itemset")
    if catalog.group_keys:
        baskets = counted(catalog.baskets[group], "basket")
        message += (
            f": the group {catalog.describe_group(group)} has {baskets} "
            f"and a minimum count of {catalog.min_count[group]:,}. Set a floor with --min-count, "
            "skip small groups with --min-group-size,"
        )
    else:
        message += f" at a minimum count of {catalog.min_count[group]:,}. Raise the threshold,"
    condense = "use --target closed or maximal, " if options.target == "all" else ""
    return LimitError(f"{message} set --max-size, {condense}or raise --max-itemsets.")
