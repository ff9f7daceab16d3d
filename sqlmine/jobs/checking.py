"""What can be known to be wrong with a job before it reads its rows. Nothing is written."""

import os
from pathlib import Path

from sqlmine.analysis.export import RELATIONS, chosen_format
from sqlmine.analysis.session import checked
from sqlmine.engines import is_url
from sqlmine.errors import InputError
from sqlmine.jobs.file import Job
from sqlmine.miners.spark import refuse_unsupported, require_pyspark, spark_wanted
from sqlmine.options.values import one_of
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from sqlmine.store.current_result import find_current
from sqlmine.store.relations import ResultSchema
from sqlmine.store.result_lock import open_result_lock
from sqlmine.store.run import Run, storable
lazy from sqlmine.miners.sam.insertions import read_penalties


def check_job(job: Job, workspace: Workspace) -> None:
    options = job.options
    if spark_wanted(job.source, options):
        refuse_unsupported(job.source, options)
        require_pyspark()
    with (
        open_result_lock(workspace) as lock,
        open_source(job.source, workspace, job.params) as source,
    ):
        if lock:
            run = Run(name=storable(options.name or "result"), options={})
            find_current(lock, run, ResultSchema.of(source, options.approximate), workspace)
        source.check_named_items(options)
        if options.penalties is not None:
            read_penalties(source, workspace)
    if lock and not is_url(lock.location):
        _check_folder(lock.location)


def check_exports(job: Job) -> None:
    for export in job.exports:
        out = export["out"]
        what = checked("what", export.get("what", "itemsets"), one_of(*RELATIONS))
        format = chosen_format(out, export.get("format"))
        if what == "rules" and job.options.min_confidence is None:
            raise InputError(f"There will be no rules to export to {out}. Set min_confidence.")
        if format == "fimi" and (job.options.group_by or what not in ("itemsets", "rules")):
            raise InputError(f"FIMI text cannot hold what goes to {out}. Use CSV or Parquet.")
        _check_folder(out)


def _check_folder(file: str) -> None:
    folder = Path(file).expanduser().absolute().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write {file}. Create {folder}, or give this user access to it.")
