"""Progress on stderr: a bar on a terminal, and lines with a timestamp anywhere else."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

lazy from rich.console import Console
lazy from rich.progress_bar import ProgressBar

from sqlmine.cli.terminal import ERASE_LINE, complain, escape_control_chars, write_stderr
from sqlmine.runtime.progress import ShownProgress

SILENT_SECONDS = {"bar": 1.0, "log": 2.0}
_BAR_CELLS = 24


@dataclass
class Phase:
    name: str
    total: float | None
    done: float = 0
    began: float = field(default_factory=time.monotonic)

    def status(self, now: float) -> str:
        elapsed, share = now - self.began, min(self.done / self.total, 1) if self.total else 0
        percent = f"{int(share * 100)}%, " if share else ""
        if share < 0.01 or share == 1 or elapsed < 1:
            return f"{percent}{_clock(elapsed)} so far"
        return f"{percent}about {_clock(elapsed * (1 - share) / share)} left"


class Display(ShownProgress):
    """Shows phases once the work has proved to be long. Quiet, it shows only warnings.

    Print results after its `with` block, when the bar has gone.
    """

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self._quiet = quiet
        self._has_bar = not quiet and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._phase = Phase("starting", None)
        self._said: set[str] = set()
        self._lock = threading.RLock()

    def phase(self, name: str, total: float | None = None) -> None:
        self._phase = Phase(escape_control_chars(name), total)

    def advance(self, amount: float) -> None:
        with self._lock:
            self._phase.done += amount

    def note(self, message: str) -> None:
        if not self._quiet and self._is_new(message):
            self._log(escape_control_chars(message))

    def warn(self, message: str) -> None:
        if self._is_new(message):
            with self.paused():
                complain(f"warning: {message}")

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Takes the bar away, so that a line can be printed."""
        with self._lock:
            write_stderr(ERASE_LINE * self._has_bar)
            yield

    def _is_new(self, message: str) -> bool:
        known = message in self._said
        self._said.add(message)
        return not known

    def _log(self, line: str) -> None:
        with self.paused():
            write_stderr(("" if self._has_bar else time.strftime("%FT%T%z ")) + line + "\n")

    def _follow(self) -> None:
        if self._quiet or self._finished.wait(SILENT_SECONDS["bar" if self._has_bar else "log"]):
            return
        logged, when = "", 0.0
        while not self._finished.wait(0.1):
            phase, now = self._phase, time.monotonic()
            if self._has_bar:
                line = _bar(phase, now)
                with self._lock:
                    write_stderr(f"\r{line}\x1b[K")
            elif now - when >= (15 if phase.name == logged else 1):
                logged, when = phase.name, now
                self._log(f"{phase.name}: {phase.status(now)}")
        write_stderr(ERASE_LINE * self._has_bar)


def _bar(phase: Phase, now: float) -> str:
    """One line, cut to the terminal's width."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    bar = ProgressBar(phase.total or None, phase.done, _BAR_CELLS)
    with console.capture() as line:
        console.print(f"{phase.name:<12} ", bar, f" {phase.status(now)}", end="", no_wrap=True)
    return line.get()


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:").removeprefix("0")
