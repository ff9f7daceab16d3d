"""The steps between an open source and a result, for `mine`, jobs and Spark alike."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from sqlmine.mined import Mined, Miner, StagedItemsets
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.store.previous_runs import PreviousRuns
lazy from sqlmine.derive.recount import Recount
lazy from sqlmine.derive.rules import derive_rules
lazy from sqlmine.miners.lcm import open_lcm
lazy from sqlmine.miners.sam import open_sam


@dataclass
class Mining:
    """A source that its miner has read."""

    source: Source
    miner: Miner
    workspace: Workspace
    recount: Recount | None = None

    def search(self) -> StagedItemsets:
        itemsets = StagedItemsets(self.miner.catalog, self.workspace)
        self.miner.mine(itemsets.append)
        return itemsets

    def derive(self, itemsets: StagedItemsets) -> Mined:
        """Adds the rules, and the counts of what only earlier runs found."""
        options, rules = self.workspace.options, None
        if options.min_confidence is not None:
            named = options.consequent
            consequents = self.source.typed_items(named, "consequent") if named else None
            rules = derive_rules(itemsets, self.miner, self.workspace, consequents)
        mined = Mined(self.miner.catalog, itemsets, rules)
        return self.recount.added_to(mined, self.miner) if self.recount else mined


@contextmanager
def open_mining(
    source: Source, earlier: PreviousRuns | None, workspace: Workspace
) -> Iterator[Mining]:
    source.check_named_items(workspace.options)
    recount = None
    if earlier:
        recount = Recount(source, earlier, workspace)
        source = recount.source
    with _open_miner(source, workspace) as miner:
        yield Mining(source, miner, workspace, recount)


def _open_miner(source: Source, workspace: Workspace) -> AbstractContextManager[Miner]:
    # The imports are lazy, since each miner needs large libraries that the other does not.
    if workspace.options.algorithm == "sam":
        return open_sam(source, workspace)

    return open_lcm(source, workspace)
