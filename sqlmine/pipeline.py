"""The one run, which `mine`, jobs and Spark all take.

open → transform → encode → mine → derive → publish
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from typing import Any

from sqlmine.errors import did_you_mean
from sqlmine.mined import Catalog, Mined, Miner, Needs, staged_itemsets
from sqlmine.miners.spark import spark_wanted
from sqlmine.options import Options, flag
from sqlmine.options.settings import ITEM_OPTIONS
from sqlmine.refusals import check_baskets
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.store import Result, open_destination
from sqlmine.store.destination import PendingRun
from sqlmine.store.parquet_folder import open_folder, refuse_other_destinations, storage_at

# Lazy, since each of these needs large libraries that many runs can do without.
lazy from sqlmine.derive.associations import find_associations, find_contrasts
lazy from sqlmine.derive.recount import recount_vanished
lazy from sqlmine.derive.rules import derive_rules
lazy from sqlmine.miners.lcm import open_lcm
lazy from sqlmine.miners.sam import open_sam
lazy from sqlmine.miners.spark.running import SparkRun, open_spark

_SUGGESTIONS_FROM = 20_000  # items


class Hooks:
    """The points at which a job departs from a plain run, which these defaults describe."""

    params: Mapping[str, object] = frozendict()  # the values of a source's `$name`s
    recorded: Mapping[str, object] = frozendict()  # what the run log shows among the options
    checksum = False  # whether `can_skip` needs the catalog's
    unattended = False  # nobody is there to notice that the input has collapsed

    def guard(self) -> AbstractContextManager[object]:
        """Errors pass through it on their way to the run log."""
        return nullcontext()

    def can_skip_unread(self, source: Source, pending: PendingRun) -> bool:
        """Whether the current result stands, by the version of a source that has no rows yet."""
        return False

    def can_skip(self, source: Source, catalog: Catalog, pending: PendingRun) -> bool:
        """Whether the current result stands, so that there is nothing to mine."""
        return False

    def search(self, miner: Miner, itemsets: Spool) -> None:
        miner.mine(itemsets.append)

    def finish(self) -> None:
        """Called after publishing or skipping, while the run still holds the result's name."""


def run(given: Any, workspace: Workspace, hooks: Hooks | None = None) -> Result:
    options, hooks = workspace.options, hooks or Hooks()
    with _open_destination(workspace) as pending, hooks.guard(), ExitStack() as reading:
        pending.run.options |= hooks.recorded
        spark, is_claimed, is_unchanged = None, False, False

        def can_skip_unread(outline: Source) -> bool:
            nonlocal is_claimed, is_unchanged
            is_claimed = True
            is_unchanged = hooks.can_skip_unread(outline, pending.claim(outline))
            return is_unchanged

        if spark_wanted(given, options):
            spark = reading.enter_context(open_spark(given, workspace, hooks.params))
            source = spark.source
        else:
            asking = can_skip_unread if hooks.checksum else None
            source = reading.enter_context(open_source(given, workspace, hooks.params, asking))
        source.check_named_items(options)
        if not is_claimed:
            pending.claim(source)
        if options.out_parquet:
            result = _mine_into_folder(source, spark, pending, hooks, workspace)
        else:
            mined = None if is_unchanged else _mine(source, spark, pending, hooks, workspace)
            reading.close()  # the source may lie in the file that the result goes to
            result = pending.publish(mined) if mined else pending.skip()
        hooks.finish()
        return result


def _open_destination(workspace: Workspace) -> AbstractContextManager[PendingRun]:
    if not workspace.options.out_parquet:
        return open_destination(workspace)
    refuse_other_destinations(workspace.options)
    return nullcontext(PendingRun(None, workspace))  # a folder has no run log


def _mine_into_folder(
    source: Source, spark: SparkRun | None, pending: PendingRun, hooks: Hooks, workspace: Workspace
) -> Result:
    options = workspace.options
    with (
        spark.open_folder(pending)
        if spark
        else open_folder(
            storage_at(str(options.out_parquet)), pending.run, pending.result_schema, workspace
        )
    ) as folder:
        mined = _mine(source, spark, pending, hooks, workspace)
        assert mined
        pending.run.note_reading(source.reading)
        written = spark.write_itemsets(folder) if spark and _executors_write(options) else None
        return folder.publish(mined, written)


def _executors_write(options: Options) -> bool:
    """Whether Spark's driver never needs the itemsets. If it does, it numbers and writes them."""
    derives = options.associations or options.contrast or options.min_confidence is not None
    return bool(options.out_parquet and not derives)


def _mine(
    source: Source, spark: SparkRun | None, pending: PendingRun, hooks: Hooks, workspace: Workspace
) -> Mined | None:
    """Encode, mine and derive. Returning frees the miner's memory for publishing."""
    options, previous = workspace.options, pending.current_result.previous_runs
    tested = options.associations or options.contrast
    needs = Needs(rare_items=bool(previous or tested), bands=tested, checksum=hooks.checksum)
    with spark.open_miner(needs) if spark else _open_miner(source, needs, workspace) as miner:
        source.verify()
        catalog = miner.catalog
        pending.check_basket_count(int(catalog.baskets.sum()), hooks.unattended)
        check_baskets(catalog)
        warn_of_named_items(source, catalog, workspace)
        if hooks.can_skip(source, catalog, pending):
            return None
        mined = Mined(catalog, staged_itemsets(workspace))
        if not (spark and _executors_write(options)):
            hooks.search(miner, mined.itemsets)
        _derive(mined, source, miner, workspace)
        if previous:
            mined.gone = recount_vanished(mined, previous, source, miner, workspace)
        return mined


def _derive(mined: Mined, source: Source, miner: Miner, workspace: Workspace) -> None:
    """Add the relations that are worked out from the itemsets and their baskets."""
    options, itemsets = workspace.options, mined.itemsets
    if options.min_confidence is not None:
        sides = {
            f"{side}s": source.typed_items(named, side)
            for side in ("antecedent", "consequent")
            if (named := getattr(options, side))
        }
        with closing(miner.counter()) as counter:
            mined.rules = derive_rules(itemsets, mined.catalog, counter, workspace, **sides)
    if options.associations:
        mined.associations = find_associations(itemsets, miner, workspace)
    if options.contrast:
        mined.contrasts = find_contrasts(itemsets, miner, workspace)


def _open_miner(
    source: Source, needs: Needs, workspace: Workspace
) -> AbstractContextManager[Miner]:
    opening = open_sam if workspace.options.algorithm == "sam" else open_lcm
    return opening(source, workspace, needs)


def warn_of_named_items(source: Source, catalog: Catalog, workspace: Workspace) -> None:
    """Remark on each item that an option names in vain, which is usually a slip of spelling."""
    options = workspace.options
    named = {option: getattr(options, option) for option in ITEM_OPTIONS}
    frequent = catalog.items.to_pylist() if any(named.values()) else []
    for option, values in named.items():
        present = set(catalog.excluded if option == "exclude_item" else frequent)
        for value, item in zip(values, source.typed_items(values, option).to_pylist(), strict=True):
            if item not in present:
                where = (
                    "in the data" if option == "exclude_item" else "in the data, or not frequent"
                )
                nearest = did_you_mean(str(value), map(str, frequent[:_SUGGESTIONS_FROM]))
                workspace.progress.warn(f"{flag(option)} {str(value)!r} is not {where}.{nearest}")
