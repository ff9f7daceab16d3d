"""Runs the jobs of a file one after another, whatever becomes of each."""

import gc
import logging
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, chdir, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlmine.analysis.export import export_rows
from sqlmine.analysis.session import ResultSession
from sqlmine.errors import InputError, SqlmineError, did_you_mean
from sqlmine.jobs.checking import check_exports, check_job
from sqlmine.jobs.file import Job, JobFile
from sqlmine.jobs.mining import mine_job
from sqlmine.runtime import memory
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.workspace import Workspace
from sqlmine.store import Result

_log = logging.getLogger("sqlmine.jobs")
_EXPORT_SHARE = 0.4
_OVERRIDABLE = ("wait", "memory_limit", "threads", "work_dir")


@dataclass(frozen=True)
class Request:
    """What holds for all the jobs of one call."""

    params: Mapping[str, object]
    options: Mapping[str, Any]  # these override the file's
    check: bool
    fresh: bool
    whole_process: bool = False


@dataclass
class Outcome:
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
        self.outcomes, self.exit_status = outcomes, exit_status(outcomes)


def run(
    file: str | os.PathLike[str],
    names: str | Iterable[str] = (),
    *,
    params: Mapping[str, object] | None = None,
    check: bool = False,
    fresh: bool = False,
    **options: Any,
) -> list[Outcome]:
    """Run the named jobs of a job file, or all of them, as `sqlmine run` does.

    Progress goes to the logger `sqlmine.jobs`. If a job fails the others still run, and then
    `JobsFailed` is raised. While a job runs, the working directory is the file's folder.
    """
    for name in options.keys() - _OVERRIDABLE:
        raise InputError(f"Set {name} in the job file.{did_you_mean(name, _OVERRIDABLE)}")
    request = Request(params or {}, options, check, fresh)
    outcomes = []
    chosen = [names] if isinstance(names, str) else names
    for outcome in run_jobs(file, chosen, request, lambda: nullcontext(_Logging())):
        _log.info("%s", outcome)
        if outcome.error:
            _log.error("%s: %s", outcome.job, outcome.error)
        outcomes.append(outcome)
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise JobsFailed(outcomes) from errors[0]
    return outcomes


def run_jobs(
    path: str | os.PathLike[str],
    names: Iterable[str],
    request: Request,
    showing: Callable[[], AbstractContextManager[Progress]],
) -> Iterator[Outcome]:
    file = JobFile(path)
    for position, name in enumerate(file.choose(names, request.params)):
        if position:
            _return_memory(request.whole_process)
        outcome = Outcome(name)
        with showing() as shown:
            progress = _Named(name, shown)
            progress.phase("starting")
            try:
                progress.note("checking" if request.check else "started")
                job = file.job(name, request.params, request.options)
                with chdir(file.folder):
                    _attempt(job, request, progress, outcome)
            except Exception as error:
                outcome.error = error
                _forget_locals(error)
            progress.note(outcome.status)
        yield outcome


def exit_status(outcomes: Iterable[Outcome]) -> int:
    """That of the failed jobs if they agree, and 1 if they do not."""
    statuses = {outcome.exit_status for outcome in outcomes} - {0}
    return 1 if len(statuses) > 1 else max(statuses, default=0)


def _attempt(job: Job, request: Request, progress: Progress, outcome: Outcome) -> None:
    check_exports(job)
    with Workspace(job.options, progress, whole_process=request.whole_process) as workspace:
        if request.check:
            check_job(job, workspace)
            outcome.status = "checked"
            return
        result, mined = mine_job(job, workspace, request.fresh)
        outcome.result = result
        # Also after a skip, since the run before may have died between publishing and exporting.
        if job.exports:
            with result.session(workspace) as database:
                database.rebudget(_EXPORT_SHARE)
                session = ResultSession(result, database, workspace, {})
                for export in job.exports:
                    what, format = export.get("what", "itemsets"), export.get("format")
                    export_rows(session, export["out"], what, format)
                    outcome.exports.append(export["out"])
    outcome.status = "done" if mined else "skipped"


def _forget_locals(error: BaseException | None) -> None:
    """A traceback would keep a failed job's arrays alive."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _return_memory(whole_process: bool) -> None:
    gc.collect()
    memory.release_freed()
    if whole_process:  # so that the next run records its own peak
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")


class _Named(Progress):
    def __init__(self, job: str, progress: Progress) -> None:
        self._job, self._progress = job, progress

    def phase(self, name: str, total: float | None = None) -> None:
        self._progress.phase(f"{self._job}: {name}", total)

    def advance(self, amount: float) -> None:
        self._progress.advance(amount)

    def note(self, message: str) -> None:
        self._progress.note(f"{self._job}: {message}")

    def warn(self, message: str) -> None:
        self._progress.warn(f"{self._job}: {message}")


class _Logging(Progress):
    def phase(self, name: str, total: float | None = None) -> None:
        _log.info("%s", name)

    def note(self, message: str) -> None:
        _log.info("%s", message)
