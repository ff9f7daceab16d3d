"""Runs the jobs of a file one after another, whatever becomes of each."""

import gc
import logging
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

from sqlmine.analysis.export import export_rows
from sqlmine.analysis.session import ResultSession
from sqlmine.api.public import public
from sqlmine.errors import SqlmineError
from sqlmine.jobs.checking import check_exports, check_job
from sqlmine.jobs.file import Job, JobFile
from sqlmine.jobs.mining import mine_job
from sqlmine.options import Options
from sqlmine.options.keywords import Location, RunOptions
from sqlmine.options.spelling import respell
from sqlmine.runtime import memory, shares
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result
lazy from sqlmine.analysis.recommend import Recommender

_log = logging.getLogger("sqlmine.jobs")


@dataclass
class Outcome:
    """What became of one job."""

    job: str
    status: str = "failed"  # or done, skipped or checked
    result: Result | None = None  # also there if only an export failed
    exports: list[str] = field(default_factory=list)  # the files that were written
    error: Exception | None = None

    @property
    def exit_status(self) -> int:
        return getattr(self.error, "exit_status", 1) if self.error else 0

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "job": self.job,
            "status": self.status,
            "exit_status": self.exit_status,
            "error": self.error and str(self.error),
            "exports": self.exports,
            "result": self.result and self.result.summary(),
        }

    def __str__(self) -> str:
        if not self.result:
            return f"{self.job}: {self.status}"
        run = self.result.run
        found = {"baskets": run.baskets, "itemsets": run.itemsets, "rules": run.rules}
        counts = ", ".join(f"{noun} {n:,}" for noun, n in found.items() if n is not None)
        lead = {
            "done": "done as",
            "skipped": "skipped, since input and options are unchanged from",
            "failed": "failed to export",
        }[self.status]
        wrote = f"; wrote {', '.join(self.exports)}" if self.exports else ""
        return f"{self.job}: {lead} run {run.run_id} ({counts}){wrote}"


class JobsFailed(SqlmineError):
    """Raised once every job has had its turn."""

    def __init__(self, outcomes: list[Outcome]) -> None:
        failed = [outcome for outcome in outcomes if outcome.error]
        super().__init__("\n".join(f"Job {each.job} failed: {each.error}" for each in failed))
        statuses = {each.exit_status for each in failed}
        self.outcomes, self.exit_status = outcomes, statuses.pop() if len(statuses) == 1 else 1


@public
def run(
    file: Location,
    names: str | Iterable[str] = (),
    *,
    params: Mapping[str, object] | None = None,
    check: bool = False,
    fresh: bool = False,
    progress: Progress | None = None,
    on_outcome: Callable[[Outcome], object] | None = None,
    **options: Unpack[RunOptions],
) -> list[Outcome]:
    """Run the jobs of a job file. If one fails the others still run, and `JobsFailed` is raised.

    The options override those of the file.

    Args:
        file: the job file
        names: the jobs to run; by default all, in the file's order
        params: the value of each `$name` in a query
        check: test files, connections and columns, and mine nothing
        fresh: mine from the start, even an unchanged input
        progress: as for `mine`; by default it goes to the logger `sqlmine.jobs`
        on_outcome: called after each job, in place of logging its outcome
    """
    Options.parse(options, needs_threshold=False)
    jobs, params, outcomes = JobFile(file), params or {}, list[Outcome]()
    for name in jobs.choose([names] if isinstance(names, str) else names, params):
        if outcomes:
            gc.collect()
            memory.release_freed()
            memory.reset_peak()
        outcomes.append(outcome := Outcome(name))
        told = _JobProgress(name, progress or _Logging())
        told.phase("starting")
        told.note("checking" if check else "started")
        try:
            job = jobs.job(name, params, options)
            with (
                job.hiding_secrets(),
                Workspace(job.options, told, folder=jobs.folder) as workspace,
            ):
                check_exports(job, jobs)
                if check:
                    check_job(job, workspace)
                outcome.status = "checked" if check else _mine(job, workspace, fresh, outcome)
        except Exception as error:
            outcome.status, outcome.error = "failed", error
            _forget_locals(error)
            if isinstance(error, SqlmineError):
                error.args, error.spelling = (respell(error.message, toml=True),), respell
        told.note(outcome.status)
        (on_outcome or _log_outcome)(outcome)
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise JobsFailed(outcomes) from errors[0]
    return outcomes


def _mine(job: Job, workspace: Workspace, fresh: bool, outcome: Outcome) -> str:
    """Mine and export, and return the status."""
    outcome.result, mined = mine_job(job, workspace, fresh)
    # Also after a skip, since the run before may have died between publishing and exporting.
    result, relations = outcome.result, [e for e in job.exports if e.what != "recommendations"]
    if relations:
        with result.session(workspace) as database:
            database.rebudget(shares.Copying.database)
            session = ResultSession(result, database, workspace, {})
            for export in relations:
                export_rows(session, export.out, export.what, export.format)
                outcome.exports.append(export.out)
    for out, what, format, source, top, fill in job.exports:
        if what == "recommendations":
            recommender = Recommender(
                result, source or job.source, workspace, top, fill, job.params
            )
            recommender.to_file(out, format)
            outcome.exports.append(out)
    return "done" if mined else "skipped"


def _log_outcome(outcome: Outcome) -> None:
    _log.info("%s", outcome)
    if outcome.error:
        _log.error("%s: %s", outcome.job, outcome.error)


def _forget_locals(error: BaseException | None) -> None:
    """A traceback would keep a failed job's arrays alive."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


class _JobProgress(Progress):
    """Passes everything on with the job's name before it."""

    def __init__(self, job: str, progress: Progress) -> None:
        self._job, self._progress = job, progress

    def phase(self, name: str, total: float | None = None) -> None:
        self._progress.phase(f"{self._job}: {name}", total)

    def advance(self, amount: float) -> None:
        self._progress.advance(amount)

    def note(self, message: str) -> None:
        self._progress.note(f"{self._job}: {message}")

    def warn(self, message: str) -> None:
        self._progress.warn(f"{self._job}: {respell(message, toml=True)}")


class _Logging(Progress):
    def phase(self, name: str, total: float | None = None) -> None:
        _log.info("%s", name)

    def note(self, message: str) -> None:
        _log.info("%s", message)
