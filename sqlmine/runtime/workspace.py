"""The resources of one run."""

import copy
import errno
import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from types import TracebackType
from typing import Self

from sqlmine.errors import InputError, RunError
from sqlmine.options import Options
from sqlmine.options.settings import LEAST_MEMORY
from sqlmine.options.values import MIB
from sqlmine.runtime import memory, threads
from sqlmine.runtime.progress import Progress
from sqlmine.runtime.scratch import Scratch

# Kept free for what no budget counts: code pages, stacks and the allocators' slack.
_HEADROOM = 48 * MIB
_LEAST_BUDGET = 48 * MIB
_MEMORY_PER_THREAD = 128 * MIB


class Workspace:
    """Memory, threads, scratch files and progress. Leaving it removes the scratch files.

    The memory limit counts what the run adds, or all that is resident if sqlmine owns the process.
    """

    def __init__(
        self,
        options: Options,
        progress: Progress | None = None,
        *,
        folder: Path | None = None,
    ) -> None:
        self.options = options
        self.folder = folder or Path.cwd()  # what the relative paths of a source start from
        self.progress = progress or Progress()
        allowed = memory.allowed()
        if allowed < LEAST_MEMORY:
            raise InputError(
                f"This process may use {allowed // MIB}MB of memory and sqlmine needs 512MB. "
                "Give its container more."
            )
        self.memory_limit = min(options.memory_limit or max(allowed // 2, LEAST_MEMORY), allowed)
        hosts_share = 0 if memory.owns_process else memory.resident()
        self._ceiling = min(self.memory_limit + hosts_share, allowed)
        self.threads = min(options.threads or _cores(), self.memory_limit // _MEMORY_PER_THREAD)
        self.scratch = Scratch(options.work_dir)
        self.phase_seconds: dict[str, float] = {}
        self._phase: tuple[str, float] | None = None
        self._cancelled = threading.Event()
        self._scratch_kept = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error or not self._scratch_kept:
            self.scratch.remove()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise RunError(
                f"The disk of {self.scratch.work_dir} is full. Free some space or pass another "
                "--work-dir. Earlier results are unchanged."
            ) from None

    def with_options(self, options: Options) -> Self:
        """The same resources, for a step that reads something else than the run's own source."""
        other = copy.copy(self)
        other.options = options
        return other

    def keep_scratch(self) -> Scratch:
        """Let the scratch files outlive a successful run, until the returned object is dropped."""
        self._scratch_kept = True
        return self.scratch

    def budget(self) -> int:
        """The bytes that a phase starting now may allocate, over all its threads."""
        if memory.resident() > self._ceiling // 4:
            memory.release_freed()
        return max(self._ceiling - memory.resident() - _HEADROOM, _LEAST_BUDGET)

    def phase(self, name: str | None, total: float | None = None) -> None:
        """End the current phase, adding its time to `phase_seconds`, and begin the next."""
        now = time.perf_counter()
        if self._phase:
            ended, began = self._phase
            self.phase_seconds[ended] = self.phase_seconds.get(ended, 0) + now - began
        self._phase = (name, now) if name else None
        if name:
            self.progress.phase(name, total)

    def check(self) -> None:
        """Workers call this between steps, so that a run stops promptly."""
        if self._cancelled.is_set():
            raise threads.Cancelled

    def each[T](self, work: Callable[[T], object], tasks: Iterable[T]) -> None:
        """Do the tasks on all the run's threads, in any order."""
        threads.each(work, tasks, self.threads, self._cancelled)


def _cores() -> int:
    limits = [os.process_cpu_count() or 1]
    version_1 = zip(
        memory.cgroup_settings("cpu", "cpu.cfs_quota_us"),
        memory.cgroup_settings("cpu", "cpu.cfs_period_us"),
        strict=False,
    )
    version_2 = (setting.split() for setting in memory.cgroup_settings("cpu", "cpu.max"))
    for quota, period in (*version_1, *version_2):
        if quota.isdigit():
            limits.append(math.ceil(int(quota) / int(period)))
    return min(limits)
