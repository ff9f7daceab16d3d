"""One job's run: as `mine`, but it leaves an unchanged result alone and resumes a broken search."""

import hashlib

from sqlmine.api.mine import mine_source, run
from sqlmine.db import shown
from sqlmine.jobs.checkpoints import Checkpoints
from sqlmine.jobs.content import Content
from sqlmine.jobs.file import Job
from sqlmine.mined import Miner
from sqlmine.results import Result, open_destination
from sqlmine.runtime.spool import Spool
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from sqlmine.spark import spark_wanted

# A search that fits in memory is saved between waves. More waves lose less work in a crash, but
# each needs enough items to keep all threads busy.
_MOST_WAVES = 32
_ITEMS_PER_THREAD = 4


class _Unchanged(Exception):
    """Leaves the miner before it has searched."""


def mine_job(job: Job, workspace: Workspace, fresh: bool) -> tuple[Result, bool]:
    """The job's current result, and whether it had to be mined."""
    options = job.options
    if spark_wanted(job.source, options):  # its rows never pass through this process
        return run(job.source, workspace), True
    place = [shown(str(options.out or options.db)), options.schema, options.name]
    checkpoints = Checkpoints(ascii(place), workspace)
    checkpoints.expire()

    def search(miner: Miner, itemsets: Spool) -> None:
        fingerprint = destination.run.fingerprint = content.fingerprint()
        if fresh:
            checkpoints.discard()
        elif destination.is_unchanged():
            raise _Unchanged
        _resume(miner, itemsets, checkpoints, fingerprint, workspace)

    with open_destination(workspace) as destination:
        if job.params:
            destination.run.options["params"] = {k: str(v) for k, v in job.params.items()}
        try:
            with open_source(job.source, workspace, job.params) as source:
                destination.claim(source)
                content = Content(source, workspace)
                mined = mine_source(
                    content.source, workspace, earlier=destination.earlier, search=search
                )
        except _Unchanged:
            mined = None
        result = destination.publish(mined) if mined else destination.skip()
        checkpoints.discard()
        return result, mined is not None


def _resume(
    miner: Miner, itemsets: Spool, checkpoints: Checkpoints, fingerprint: str, workspace: Workspace
) -> None:
    if not (mine_in_steps := getattr(miner, "mine_in_steps", None)):
        return miner.mine(itemsets.append)
    counts = miner.catalog.count
    # Saved itemsets are codes, which must mean what they meant then.
    search = fingerprint + hashlib.sha256(counts.tobytes()).hexdigest()
    finished = checkpoints.restore(search, itemsets.append)
    if len(finished):
        workspace.progress.note(
            f"Resuming from a checkpoint: {len(finished):,} of {len(counts):,} items are finished."
        )
    waves = min(max(len(counts) // (_ITEMS_PER_THREAD * workspace.threads), 2), _MOST_WAVES)
    checkpoints.follow(mine_in_steps(itemsets.append, finished, waves), itemsets)
