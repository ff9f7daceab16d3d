"""From the cubes that a search reports to batches of itemsets."""

import threading
from collections.abc import Callable

import numpy as np

from sqlmine.mined import Catalog, Sink, check_itemset_limit
from sqlmine.miners.lcm.cubes import Cubes
from sqlmine.options import Options
from sqlmine.options.values import LARGEST_COUNT
from sqlmine.runtime.workspace import Workspace

# Of --max-itemsets. A search that has found this many takes long enough to hide an estimate's cost.
_LOOK_AHEAD_SHARE, _LEAST_TO_LOOK_AHEAD = 0.05, 1_000_000


def size_limits(options: Options) -> tuple[int, int]:
    return options.min_size, options.max_size or LARGEST_COUNT


class Output:
    """Expands cubes into the sink, but refuses too many before it lists any of them."""

    def __init__(
        self, catalog: Catalog, sink: Sink, workspace: Workspace, earlier: int = 0
    ) -> None:
        """`earlier` counts the itemsets that an interrupted run had found."""
        self.look_ahead: Callable[[int], None] | None = (
            None  # called once, if the output grows large
        )
        self._catalog, self._sink, self._workspace = catalog, sink, workspace
        self._by_group = np.zeros(len(catalog.baskets))
        self._by_group[:1] = earlier
        self._lock = threading.Lock()

    def add(self, words: np.ndarray, least: np.ndarray | None = None) -> None:
        """`least` is, by group, a count that itemsets must also reach."""
        catalog, options = self._catalog, self._workspace.options
        cubes = Cubes.measure(words, *size_limits(options))
        if least is not None:
            cubes = cubes.where(cubes.counts >= least[catalog.group[cubes.first_codes]])
        groups = catalog.group[cubes.first_codes] if catalog.group_keys else None
        with self._lock:
            if groups is None:
                self._by_group += cubes.itemsets.sum()
            else:
                np.add.at(self._by_group, groups, cubes.itemsets)
            large = max(options.max_itemsets * _LOOK_AHEAD_SHARE, _LEAST_TO_LOOK_AHEAD)
            if self.look_ahead and self._by_group.sum() > large:
                look_ahead, self.look_ahead = self.look_ahead, None
                look_ahead(int(self._by_group.argmax()))
            check_itemset_limit(self._by_group, catalog, options)
        for batch in cubes.expand():
            self._workspace.check()
            self._sink(batch)
