"""What can be known to be wrong with a job before it reads its rows. Nothing is written."""

import os
import time
from contextlib import nullcontext
from pathlib import Path

from sqlmine.analysis.export import check_export, chosen_format
from sqlmine.analysis.files import check_replaceable
from sqlmine.analysis.inputs import is_our_output
from sqlmine.engines import is_url
from sqlmine.errors import InputError
from sqlmine.jobs.file import Job, JobFile
from sqlmine.miners.spark import refuse_unsupported, require_pyspark, spark_wanted
from sqlmine.options.values import checked, one_of
from sqlmine.runtime.workspace import Workspace
from sqlmine.sources import open_source
from sqlmine.sources.object_store import Remote, is_remote
from sqlmine.store.current_result import find_current
from sqlmine.store.parquet_folder import refuse_other_destinations, refuse_unless_empty, storage_at
from sqlmine.store.relations import KINDS, ResultSchema, optional_kinds
from sqlmine.store.result_lock import open_result_lock
from sqlmine.store.run import Run, storable
lazy from sqlmine.miners.sam.insertions import read_penalties


def check_job(job: Job, workspace: Workspace) -> None:
    options = job.options
    if spark_wanted(job.source, options):
        refuse_unsupported(job.source, options)
        require_pyspark()
    if options.out_parquet:
        refuse_other_destinations(options)
        if not options.spark:
            refuse_unless_empty(storage_at(options.out_parquet))
    with (
        nullcontext() if options.out_parquet else open_result_lock(workspace) as lock,
        open_source(job.source, workspace, job.params) as source,
    ):
        if lock:
            run = Run(name=storable(options.name or "result"), options={})
            shape = ResultSchema.of(source, options.approximate, options.changed())
            find_current(lock, run, shape, workspace)
        source.check_named_items(options)
        if options.penalties is not None:
            read_penalties(source, workspace)
    if lock and not is_url(lock.location):
        _check_folder(lock.location, workspace.folder)


def check_exports(job: Job, jobs: JobFile) -> None:
    options = job.options
    relations = [kind for kind in KINDS if kind != "rules" or options.min_confidence is not None]
    relations += optional_kinds(options.changed(), options.group_by)
    for out, what, format, *_ in job.exports:
        if what == "recommendations":
            check_export(out, "rules", format, relations, ())
            checked("format", chosen_format(out, format), one_of("parquet", "csv"))
        else:
            check_export(out, what, format, relations, options.group_by)
        if is_remote(out):
            check_replaceable(Remote.at(out), job.inputs, time.time())
            continue
        _check_folder(out, jobs.folder)
        path = jobs.folder / Path(out).expanduser()
        # Another job may well mine what this one exports, but not have its own input replaced.
        check_replaceable(path, [jobs.path, *job.inputs], time.time())
        if path.exists() and not is_our_output(path):
            check_replaceable(path, jobs.inputs(), time.time())


def _check_folder(file: str, start: Path) -> None:
    folder = (start / Path(file).expanduser()).parent
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise InputError(f"Cannot write {file}. Create {folder}, or give this user access to it.")
