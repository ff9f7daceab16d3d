"""One job's run: as `mine`, but it leaves an unchanged result alone and resumes a broken search."""

import hashlib

from sqlmine.api.mine import run
from sqlmine.api.mining import open_mining
from sqlmine.engines import redact_password
from sqlmine.jobs.checkpoints import Checkpoints
from sqlmine.jobs.content import Content
from sqlmine.jobs.file import Job
from sqlmine.mined import Finished, Mined, ResumableMiner, StagedItemsets
from sqlmine.miners.spark import spark_wanted
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import Source, open_source
from sqlmine.store import Result, open_destination
from sqlmine.store.destination import PendingRun

# A search that fits in memory is saved between waves. More waves lose less work in a crash, but
# each needs enough items to keep all threads busy.
_MOST_WAVES = 32
_ITEMS_PER_THREAD = 4


def mine_job(job: Job, workspace: Workspace, fresh: bool) -> tuple[Result, bool]:
    """The job's current result, and whether it had to be mined."""
    options = job.options
    if spark_wanted(job.source, options):  # its rows never pass through this process
        return run(job.source, workspace), True
    place = [redact_password(str(options.out or options.db)), options.schema, options.name]
    checkpoints = Checkpoints(ascii(place), workspace)
    checkpoints.expire()
    with open_destination(workspace) as destination:
        if job.params:
            destination.run.options["params"] = {k: str(v) for k, v in job.params.items()}
        with open_source(job.source, workspace, job.params) as source:
            pending = destination.claim(source)
            mined = _mine_if_changed(source, pending, checkpoints, workspace, fresh)
        result = pending.publish(mined) if mined else pending.skip()
        checkpoints.discard()
        return result, mined is not None


def _mine_if_changed(
    source: Source, pending: PendingRun, checkpoints: Checkpoints, workspace: Workspace, fresh: bool
) -> Mined | None:
    content = Content(source, workspace)
    with open_mining(content.source, pending.stored.earlier, workspace) as mining:
        fingerprint = pending.run.fingerprint = content.fingerprint()
        if fresh:
            checkpoints.discard()
        elif pending.stored.has(fingerprint):
            return None
        if isinstance(mining.miner, ResumableMiner):
            return mining.derive(_resume(mining.miner, checkpoints, fingerprint, workspace))
        return mining.derive(mining.search())


def _resume(
    miner: ResumableMiner, checkpoints: Checkpoints, fingerprint: str, workspace: Workspace
) -> StagedItemsets:
    itemsets = StagedItemsets(miner.catalog, workspace)
    counts = miner.catalog.count
    # Saved itemsets are codes, which must mean what they meant then.
    search = fingerprint + hashlib.sha256(counts.tobytes()).hexdigest()
    finished = checkpoints.restore(search, itemsets.append)
    if len(finished):
        workspace.progress.note(
            f"Resuming from a checkpoint: {len(finished):,} of {len(counts):,} items are finished."
        )
    waves = min(max(len(counts) // (_ITEMS_PER_THREAD * workspace.threads), 2), _MOST_WAVES)
    steps = miner.mine_in_steps(itemsets.append, Finished(finished, itemsets), waves)
    checkpoints.follow(steps, itemsets)
    return itemsets
