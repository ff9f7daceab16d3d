"""Breaks runs of one job, and checks what is left. The benchmark does the same many times over."""

import hashlib
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from sqlmine.engines import connect, is_url
from sqlmine.store.relations import VIEW_KINDS
from tests.jobs.support import load, write_jobs

ROOT = Path(__file__).parents[2]

# Runs are forked with their libraries loaded, so that faults strike the work and not the imports.
_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.jobs.forked", "tests.jobs.faults"])

_KILLED_WHILE_MINING = """
import contextlib, os, signal, sys
from sqlmine.jobs import checkpoints, run
from sqlmine.runtime import memory
from sqlmine.runtime.progress import Progress

class Killer(Progress):
    left = None
    def phase(self, name, total=None):
        self.left = float(sys.argv[2]) if name.endswith(": mining") else None
    def advance(self, amount):
        if self.left is not None:
            self.left -= amount
            if self.left <= 0:
                os.kill(os.getpid(), signal.SIGKILL)

if sys.argv[3] == "True":
    checkpoints.LEAST_SECONDS_APART, checkpoints._MOST_TIME_SAVING = 0, float("inf")
memory.owns_process = True
run(sys.argv[1], progress=Killer())
"""


def kill_while_mining(jobs, share, save_every_step=False):
    """Run a job file in a new interpreter, which dies when this share of the mining is done."""
    command = [sys.executable, "-c", _KILLED_WHILE_MINING, jobs, str(share), str(save_every_step)]
    assert subprocess.run(command, cwd=ROOT).returncode == -9


def _command(arguments, log):
    from tests.jobs.forked import command

    command(arguments, log)


class Subject:
    """A job that takes turns to publish two versions of its source."""

    def __init__(self, folder, location, algorithm, baskets=300, logs=None, **options):
        self.folder, self.location = folder, location
        self._log = (logs or folder.parent) / f"{folder.name}.log"
        rng = np.random.default_rng(1)
        odds = rng.permuted([np.linspace(0.03, 0.6, 16)] * 2, axis=1)
        columns = np.nonzero(rng.random((2, baskets, 16)) < odds[:, None])
        load(location, "lines", pa.table(columns, ["version", "id", "sku"]))
        job = {
            "source": "SELECT * FROM lines WHERE version = $version",
            **{"db": location, "basket": "id", "item": "sku", "algorithm": algorithm},
            **{"min_support": 0.04, "min_confidence": 0.5, "work_dir": "work"},
            "exports": ["itemsets.csv"],
            **options,
        }
        self._jobs = write_jobs(folder, a=job)
        self.version, self._states = 1, {}
        for _ in range(3):  # the first has no run to differ from
            self._seconds = self._succeed()
            self._states[self.version] = self._state()
        assert self._states[0] != self._states[1]
        self._files, self._relations = self._belongings()

    def start(self):
        """A run of the version that is not published."""
        arguments = ["run", self._jobs, "-q", "--param", f"version={1 - self.version}"]
        process = _forks.Process(target=_command, args=(arguments, self._log))
        process.start()
        return process

    def pause(self, process, rng: random.Random):
        began = time.monotonic()
        # A little beyond, since the last run may have been a quick one.
        process.join(rng.uniform(0, 1.25 * self._seconds))
        if not process.is_alive():  # or one slow run would make every later fault come too late
            self._seconds = time.monotonic() - began

    def kill(self, rng):
        """Returns what a reader saw afterwards, or None if the run had ended before the kill."""
        process = self.start()
        self.pause(process, rng)
        process.kill()
        process.join()
        assert process.exitcode in (0, -9), self._log.read_text()
        seen = self.recover()
        return seen if process.exitcode else None

    def finish(self, process):
        """Wait for a run that may fail, but only with an explanation."""
        process.join()
        said = self._log.read_text()
        assert process.exitcode in (0, 1, 2) and "Unexpected" not in said, said
        assert "Traceback" not in said, said
        return process.exitcode

    def recover(self):
        """A reader sees one whole result, and the next run succeeds and leaves nothing over."""
        names = {self._states[self.version]: "old", self._states[1 - self.version]: "new"}
        state = self._state()
        assert state in names, "a reader sees neither the old result nor the new one"
        exported = self._exported()
        assert exported in {each[1] for each in names}, "the export is neither old nor new"
        seconds = self._succeed()
        if names[state] == "old":  # or else that run was skipped
            self._seconds = seconds
        assert self._state() == self._states[self.version]
        assert self._exported() == self._states[self.version][1]
        assert (now := self._belongings()) == (self._files, self._relations), now
        return names[state]

    def _succeed(self):
        """Returns how long the run took."""
        process, began = self.start(), time.monotonic()
        process.join()
        assert process.exitcode == 0, self._log.read_text()
        self.version = 1 - self.version
        return time.monotonic() - began

    def _state(self):
        """A digest of all relations without their ids, and the number of itemsets."""
        rows, runs = {}, set()
        with connect(self.location, read_only=True) as reader, reader.transaction(snapshot=True):
            for kind in VIEW_KINDS:
                table = reader.stream(f"SELECT * FROM a_{kind}").read_all()
                runs |= set(table["run_id"].to_pylist())
                kept = [name for name in table.column_names if not name.endswith("_id")]
                rows[kind] = sorted(map(str, table.select(kept).to_pylist()))
        assert len(runs) == 1, f"the relations show the runs {runs}"
        return hashlib.sha256(str(rows).encode()).hexdigest(), len(rows["itemsets"])

    def _exported(self):
        return (self.folder / "itemsets.csv").read_bytes().count(b"\n") - 1

    def _belongings(self):
        files = sorted(path.name for path in self.folder.rglob("*") if not path.is_dir())
        files += [path.name for path in self.folder.glob("work/*scratch*")]
        with connect(self.location, read_only=True) as reader:
            [relations] = reader.fetch(
                "SELECT (SELECT count(*) FROM information_schema.tables WHERE table_schema IN "
                "('main', 'public')), count(store), count(*) FILTER (WHERE status = 'running') "
                "FROM sqlmine_runs"
            )
            if is_url(self.location):
                relations += reader.fetch("SELECT count(DISTINCT run_id) FROM sqlmine_itemsets_1")[
                    0
                ]
        return files, relations


def stop_server(subject, cluster, rng):
    process = subject.start()
    subject.pause(process, rng)
    cluster.stop()
    status = subject.finish(process)
    cluster.start()
    return status, subject.recover()


def fill_disk(subject, disk, free):
    """Run with only so many bytes to spare."""
    ballast = disk / "ballast"
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(disk).free - free)
    try:
        status = subject.finish(subject.start())
    finally:
        ballast.unlink()
    return status, subject.recover()


@contextmanager
def small_disk(folder, size="64m"):
    """A tmpfs at `folder`, or None without the privilege to mount one."""
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size},mode=1777", "sqlmine", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        yield None
        return
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
