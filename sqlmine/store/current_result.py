"""What is stored under a name, and whether a new run may replace it."""

from dataclasses import dataclass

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
    current: Run | None = None  # the run that will be replaced
    whole: bool = False  # all its views are there, in the new run's shape
    earlier: PreviousRuns | None = None  # the runs that will stay, if they found anything

    def has(self, fingerprint: str) -> bool:
        """Whether the current result is all there, and was mined from this content."""
        return self.whole and self.current is not None and self.current.fingerprint == fingerprint


def find_current(
    lock: ResultLock, new: Run, shape: ResultSchema, workspace: Workspace
) -> CurrentResult:
    """Refuses a run that could not replace it. Nothing is written."""
    with lock.schema() as schema:
        if not schema:
            return CurrentResult()
        kept = schema.kept(new.name) if schema.has_runs() else []
        current = kept[0] if kept else None
        if current and not workspace.options.name:
            _refuse_other_source(current, new)
        for field in shape.schema("itemsets"):
            schema.database.type_name(field.type)  # refuses what it cannot store
        views = Views(schema, new.name)
        whole = not views.changes(current.store if current else None, shape)
        staying = kept[: workspace.options.keep]
        runs = [run for run in staying if run.itemsets and views.fits(run, shape)]
        return CurrentResult(
            current, whole, PreviousRuns(runs, lock.location, workspace) if runs else None
        )


def _refuse_other_source(current: Run, new: Run) -> None:
    def columns(run: Run) -> list[str]:
        return [str(run.options.get(option)).lower() for option in _COLUMN_OPTIONS]

    if current.source != new.source:
        holds = f"another source, {current.source}"
    elif columns(current) != columns(new):
        holds = "other columns of this source"
    else:
        return
    raise InputError(
        f"The default name {current.name!r} holds results of {holds}. Pass a new --name, "
        f"or --name {current.name} to replace them."
    )
