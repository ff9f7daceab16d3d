"""One job's run: as `mine`, but it leaves an unchanged result alone and resumes a broken search."""

import hashlib
from contextlib import AbstractContextManager

from sqlmine import pipeline
from sqlmine.engines import redact_password
from sqlmine.jobs.checkpoints import Checkpoints
from sqlmine.jobs.file import Job
from sqlmine.jobs.fingerprint import fingerprint, snapshot_fingerprint
from sqlmine.mined import Catalog, Finished, Miner, ResumableMiner
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source
from sqlmine.store import Result
from sqlmine.store.destination import PendingRun

# A search that fits in memory is saved between waves. More waves lose less work in a crash, but
# each needs enough items to keep all threads busy.
_MOST_WAVES = 32
_ITEMS_PER_THREAD = 4


def mine_job(job: Job, workspace: Workspace, fresh: bool) -> tuple[Result, bool]:
    """The job's current result, and whether it had to be mined."""
    hooks = _JobHooks(job, workspace, fresh)
    return pipeline.run(job.source, workspace, hooks), not hooks.skipped


class _JobHooks(pipeline.Hooks):
    checksum = unattended = True

    def __init__(self, job: Job, workspace: Workspace, fresh: bool) -> None:
        self.params, self.skipped = job.params, False
        self.recorded, self._job = job.recorded, job
        self._snapshot: str | None = None
        self._workspace, self._fresh, options = workspace, fresh, job.options
        out = options.out_parquet or options.out or options.db
        place = [redact_password(str(out)), options.schema, options.name]
        self._checkpoints = Checkpoints(ascii(place), workspace)
        self._checkpoints.expire()

    def guard(self) -> AbstractContextManager[object]:
        return self._job.hiding_secrets()

    def can_skip_unread(self, source: Source, pending: PendingRun) -> bool:
        self._snapshot = snapshot_fingerprint(source, self._workspace)
        self.skipped = self._snapshot in self._known(pending)
        if self.skipped:
            pending.run.fingerprint = f"{self._known(pending)[0]} {self._snapshot}"
        return self.skipped

    def can_skip(self, source: Source, catalog: Catalog, pending: PendingRun) -> bool:
        self._fingerprint = fingerprint(source, catalog, self._workspace)
        pending.run.fingerprint = " ".join(filter(None, [self._fingerprint, self._snapshot]))
        if self._fresh:
            self._checkpoints.discard()
        self.skipped = self._fingerprint in self._known(pending)
        return self.skipped

    def _known(self, pending: PendingRun) -> list[str]:
        """The fingerprints of the current result: of its rows, then of snapshots that had them."""
        held = pending.current_result
        if self._fresh or not (held.whole and held.current):
            return []
        return f"{held.current.fingerprint or ''} {held.confirmed or ''}".split()

    def search(self, miner: Miner, itemsets: Spool) -> None:
        if not isinstance(miner, ResumableMiner):
            return super().search(miner, itemsets)
        _resume(miner, itemsets, self._checkpoints, self._fingerprint, self._workspace)

    def finish(self) -> None:
        self._checkpoints.discard()


def _resume(
    miner: ResumableMiner,
    itemsets: Spool,
    checkpoints: Checkpoints,
    content: str,
    workspace: Workspace,
) -> None:
    counts = miner.catalog.count
    # Saved itemsets are codes, which must mean what they meant then.
    search = content + hashlib.sha256(counts.tobytes()).hexdigest()
    finished = checkpoints.restore(search, itemsets.append)
    if len(finished):
        workspace.progress.note(
            f"Resuming from a checkpoint: {len(finished):,} of {len(counts):,} items are finished."
        )
    waves = min(max(len(counts) // (_ITEMS_PER_THREAD * workspace.threads), 2), _MOST_WAVES)
    steps = miner.mine_in_steps(itemsets.append, Finished(finished, itemsets), waves)
    checkpoints.follow(steps, itemsets)
