"""Progress on stderr: a bar on a terminal, and lines with a timestamp anywhere else."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlmine.cli.terminal import escape_control_chars
from sqlmine.runtime.progress import Progress

_ERASE_LINE = "\r\x1b[K"
_BAR_CELLS = 24


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


@dataclass
class Phase:
    name: str
    total: float | None
    done: float = 0
    began: float = field(default_factory=time.monotonic)

    @property
    def share(self) -> float | None:
        return min(self.done / self.total, 1) if self.total else None

    def status(self, now: float) -> str:
        elapsed, share = now - self.began, self.share
        if not share:
            return f"{clock(elapsed)} so far"
        if share < 0.01 or share == 1 or elapsed < 1:
            return f"{int(share * 100)}%, {clock(elapsed)} so far"
        return f"{int(share * 100)}%, about {clock(elapsed * (1 - share) / share)} left"


class Display(Progress):
    """Shows nothing but notes until the work has proved to be long."""

    silent_seconds = 2.0

    def __init__(self) -> None:
        self.finished = threading.Event()
        self._phase = Phase("starting", None)
        self._lock = threading.Lock()
        self._said: set[str] = set()

    def phase(self, name: str, total: float | None = None) -> None:
        self._phase = Phase(escape_control_chars(name), total)

    def advance(self, amount: float) -> None:
        with self._lock:
            self._phase.done += amount

    def note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.say(escape_control_chars(message))

    def warn(self, message: str) -> None:
        self.note(message)

    def follow(self) -> None:
        if not self.finished.wait(self.silent_seconds):
            while not self.finished.wait(0.1):
                self.show(self._phase, time.monotonic())
            self.close()

    def say(self, line: str) -> None:
        """Write a line that stays."""

    def show(self, phase: Phase, now: float) -> None:
        """Called ten times a second."""

    def close(self) -> None:
        """Called at the end, if the work was long."""


class Bar(Display):
    silent_seconds = 1.0

    def say(self, line: str) -> None:
        _write(f"{_ERASE_LINE}{line}\n")

    def show(self, phase: Phase, now: float) -> None:
        full, empty = "━─" if sys.stderr.encoding.lower() == "utf-8" else "#-"
        if phase.share is None:  # a block that moves to and fro
            start = abs(int(now * 10) % (2 * (_BAR_CELLS - 4)) - (_BAR_CELLS - 4))
            filled = empty * start + full * 4
        else:
            filled = full * int(phase.share * _BAR_CELLS)
        line = f"{phase.name:<12} {filled.ljust(_BAR_CELLS, empty)} {phase.status(now)}"
        with suppress(OSError):
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            _write(f"\r{line[: columns - 1]}\x1b[K")

    def close(self) -> None:
        _write(_ERASE_LINE)


class Log(Display):
    """A line when the phase has changed, and one now and then within a phase."""

    _logged = ("", 0.0)

    def say(self, line: str) -> None:
        _write(f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} {line}\n")

    def show(self, phase: Phase, now: float) -> None:
        name, when = self._logged
        if now - when >= (15 if phase.name == name else 1):
            self._logged = (phase.name, now)
            self.say(f"{phase.name}: {phase.status(now)}")


def _write(text: str) -> None:
    with suppress(OSError):  # a closed terminal is no reason to lose the run
        sys.stderr.write(text)
        sys.stderr.flush()


@contextmanager
def show_progress(quiet: bool) -> Iterator[Progress]:
    """A Progress for a Workspace. Print results after leaving it, when the bar has gone."""
    if quiet:
        yield Progress()
        return
    display = Bar() if sys.stderr.isatty() and os.environ.get("TERM") != "dumb" else Log()
    follower = threading.Thread(target=display.follow, daemon=True)
    follower.start()
    try:
        yield display
    finally:
        display.finished.set()
        follower.join()
