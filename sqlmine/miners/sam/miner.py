"""A source, encoded where it lies and ready to be mined."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from sqlmine.counter import Members
from sqlmine.engines import work_database
from sqlmine.mined import PLAIN, Needs, Sink
from sqlmine.miners.sam.counting import SqlCounter
from sqlmine.miners.sam.encoding import encode
from sqlmine.miners.sam.insertions import insertion_fragments, refuse_insertions_alone
from sqlmine.miners.sam.level import MASK_BITS
from sqlmine.miners.sam.search import Search
from sqlmine.miners.sam.thresholds import TOLERANCE, least_scores, reaches
from sqlmine.miners.sam.top_k import first_floors, lower_floors
from sqlmine.miners.sam.work import Work, open_work
from sqlmine.options import Options
from sqlmine.options.values import LARGEST_COUNT
from sqlmine.runtime import shares
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source


@contextmanager
def open_sam(source: Source, workspace: Workspace, needs: Needs = PLAIN) -> Iterator[Sam]:
    with ExitStack() as stack:
        if source.query:
            database = source.query.database
        else:
            database = stack.enter_context(work_database(workspace))
        yield Sam(source, needs, stack.enter_context(open_work(database, workspace)), workspace)


class Sam:
    def __init__(self, source: Source, needs: Needs, work: Work, workspace: Workspace) -> None:
        self._work, self._workspace = work, workspace
        options = workspace.options
        work.shared |= _search_settings(options)
        self._encoded = encode(source, needs, work, workspace)
        self.catalog = self._encoded.catalog
        if options.approximate:
            refuse_insertions_alone(work, self._encoded.items, self.catalog, options)

    def mine(self, sink: Sink) -> None:
        """One search, or with --top-k as many as it takes to find K itemsets in each group."""
        catalog, options = self.catalog, self._workspace.options
        self._workspace.phase("mining")
        search = Search(self._encoded, self._work, self._workspace)
        floors = least = least_scores(catalog.baskets, options)
        if options.top_k and options.target != "maximal":
            floors = first_floors(catalog, options.top_k, least)
        pending = np.bincount(catalog.group, minlength=len(least)) > 0
        final = least.copy()
        while pending.any():
            findings = search.run(pending, floors)
            finished = pending & (findings.best.full | (floors == least))
            if options.target != "maximal":  # there it stays where maximality was judged
                final[finished] = findings.best.least()[finished]
            findings.emit(finished, sink)
            pending &= ~finished
            floors = lower_floors(floors, least)
        if catalog.weighted_count is not None:
            catalog.outranked = ~reaches(catalog.weighted_count, final[catalog.group])
            final = np.maximum(np.ceil(final - TOLERANCE), 1)
        catalog.min_count[:] = final
        # Rules come next, and need the memory more.
        self._work.database.rebudget(shares.MiningInSql.database / 2)

    def counter(self, members: Members | None = None) -> SqlCounter:
        return SqlCounter(self._encoded, members, self._work)


def _search_settings(options: Options) -> dict[str, object]:
    """What chooses the lines of the statements, and the columns on which rows merge."""
    key = ["prefix", "suffix"]
    key += ["passed"] * (options.target == "maximal") + ["factor"] * options.approximate
    return {
        "key": ", ".join(key),
        "mask_bits": MASK_BITS,
        "closed": options.target == "closed",
        "maximal": options.target == "maximal",
        "condensed": options.target != "all",
        "approximate": options.approximate,
        "plain": options.target == "all" and not options.approximate,
        "min_size": options.min_size,
        "max_size": options.max_size or LARGEST_COUNT,
        **(insertion_fragments(options) if options.approximate else {}),
    }
