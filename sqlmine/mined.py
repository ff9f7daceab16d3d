"""What every miner produces, and what rules and results are made from.

Items travel as codes: positions in the catalog. An item has one code in each group in which it
is frequent, and codes ascend by group and then by item. So a list of ascending codes is a sorted
itemset, and any of its codes tells its group.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa

from sqlmine.counter import ItemsetCounter, Members
from sqlmine.errors import LimitError, counted, more_than
from sqlmine.options import Options
from sqlmine.runtime import shares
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
    # With `Needs.checksum`: the sums of two hashes of each row, which ignore the rows' order.
    checksum_low: int = 0
    checksum_high: int = 0


@dataclass(frozen=True)
class Needs:
    """What encoding must keep for later steps, besides the frequent items of each basket."""

    rare_items: bool = False  # the baskets as they were read, to count any itemset in
    bands: bool = False  # also `Catalog.baskets_by_band` and `Catalog.distinct_items`
    checksum: bool = False
    only_items: pa.Array | None = None  # no other item will be asked for
    keys: bool = False  # the baskets' keys; only SQL keeps them


PLAIN = Needs()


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
    # With `Needs.bands`:
    baskets_by_band: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.int64))
    distinct_items: int = 0  # in the whole source, frequent or not
    excluded: frozenset[object] = frozenset()  # the items of --exclude-item that occur

    @property
    def bands(self) -> int:
        return self.baskets_by_band.shape[1]

    def describe_group(self, group: int) -> str:
        keys = (f"{name}={values[group].as_py()!r}" for name, values in self.group_keys.items())
        return ", ".join(keys)


class Miner(Protocol):
    """A source, read and ready to be mined."""

    catalog: Catalog

    def mine(self, sink: Sink) -> None:
        """Pass every itemset that the options ask for to `sink`, in batches of a few megabytes."""

    def counter(self, members: Members | None = None) -> ItemsetCounter:
        """Counts itemsets of these members, or by default of the catalog's codes.

        Without `Needs.rare_items`, it gives only the plain counts of the catalog's codes.
        """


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
    rules: Spool | None = None
    associations: Spool | None = None
    contrasts: Spool | None = None
    # For diff, by kind: what earlier runs found and this one did not. It has group columns and
    # items as the source has them, the counts, and N as `baskets`.
    gone: dict[str, Spool] = field(default_factory=dict)


def staged_itemsets(workspace: Workspace) -> Spool:
    """Where a miner's itemsets wait to be published. Its `append` is the miner's sink."""
    schema = APPROXIMATE_ITEMSETS if workspace.options.approximate else ITEMSETS
    return Spool(schema, workspace.scratch, shares.Mining.itemsets.of(workspace.budget()))


def thresholds(baskets: np.ndarray, options: Options, *, weighted: bool = False) -> np.ndarray:
    """By group, given each one's N: the least count, or the least weighted count."""
    sizes, size_of = np.unique(baskets, return_inverse=True)
    least = options.exact_threshold if weighted else options.threshold
    return np.array([least(n) for n in sizes.tolist()], np.float64 if weighted else np.int64)[
        size_of
    ]


def check_itemset_limit(by_group: np.ndarray, catalog: Catalog, options: Options) -> None:
    """Refuse a search that has found more than --max-itemsets. Every miner asks as it goes."""
    if by_group.sum() > options.max_itemsets:
        raise too_many_itemsets(int(by_group.argmax()), catalog, options)


def too_many_itemsets(
    group: int, catalog: Catalog, options: Options, advice: str = ""
) -> LimitError:
    message = more_than(options.max_itemsets, "itemset")
    if catalog.group_keys:
        baskets = counted(catalog.baskets[group], "basket")
        message += (
            f": the group {catalog.describe_group(group)} has {baskets} "
            f"and a minimum count of {catalog.min_count[group]:,}.{advice} Set a floor with "
            "--min-count, skip small groups with --min-group-size,"
        )
    else:
        message += (
            f" at a minimum count of {catalog.min_count[group]:,}.{advice} Raise the threshold,"
        )
    return LimitError(f"{message} let --top-k choose it, set --max-size, or raise --max-itemsets.")
