"""What is stored under a name, and whether a new run may replace it."""

from dataclasses import dataclass
from functools import partial

from sqlmine.engines import redact_secrets
from sqlmine.errors import InputError
from sqlmine.runtime.workspace import Workspace
from sqlmine.store.previous_runs import PreviousRuns
from sqlmine.store.relations import ResultSchema
from sqlmine.store.result_lock import ResultLock
from sqlmine.store.run import Run
from sqlmine.store.views import Views

_COLUMN_OPTIONS = ("basket", "item", "group_by", "weight", "time")


@dataclass(frozen=True)
class CurrentResult:
    """What a name holds when a run begins."""

    current: Run | None = None  # the run that will be replaced
    whole: bool = False  # all its views are there, with the new run's columns
    previous_runs: PreviousRuns | None = None  # the runs that will stay, if they found anything
    confirmed: str | None = None  # the fingerprint of the last job that found it unchanged

    def has(self, fingerprint: str) -> bool:
        """Whether the current result is all there, and was mined from this content."""
        return self.whole and self.current is not None and self.current.fingerprint == fingerprint


def find_current(
    lock: ResultLock, new: Run, result_schema: ResultSchema, workspace: Workspace
) -> CurrentResult:
    """What the new run would replace. One that could not is refused, and nothing is written."""
    if not lock.has_database():
        return CurrentResult()
    with lock.open_log() as log:
        kept = log.stored_runs(new.name)
        current = kept[0] if kept else None
        if current and not workspace.options.name:
            _refuse_other_source(current, new)
        for field in result_schema.schema("itemsets"):
            log.database.type_name(field.type)  # refuses what it cannot store
        views = Views(log, new.name)
        whole = not views.changes(current.store if current else None, result_schema)
        for kind in filter(views.foreign.__contains__, result_schema.optional):
            workspace.progress.warn(
                f"The result gets no view {log.view_name(new.name, kind)}, since a relation that "
                "sqlmine did not create for it has that name."
            )
        skipped = log.last_skipped(current) if current and current.fingerprint else None
        staying = kept[: workspace.options.keep]
        runs = [run for run in staying if run.itemsets and views.fits(run, result_schema)]
    previous_runs = PreviousRuns(runs, new, partial(lock.open_log, read_only=True), workspace)
    confirmed = skipped.fingerprint if skipped else None
    return CurrentResult(current, whole, previous_runs if runs else None, confirmed)


def _refuse_other_source(current: Run, new: Run) -> None:
    def columns(run: Run) -> list[str]:
        return [str(run.options.get(option)).lower() for option in _COLUMN_OPTIONS]

    source = redact_secrets(current.source or "")  # format 1 stored the secrets of a SELECT
    if source != redact_secrets(new.source or ""):
        holds = f"another source, {source}"
    elif columns(current) != columns(new):
        holds = "other columns of this source"
    else:
        return
    raise InputError(
        f"The default name {current.name!r} holds results of {holds}. Pass a new --name, "
        f"or --name {current.name} to replace them."
    )
