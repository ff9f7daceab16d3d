"""What sqlmine does when it owns the process: start fast, stop on a signal, and leave fast."""

import atexit
import gc
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from sqlmine.cli.terminal import ERASE_LINE, write_stderr
from sqlmine.runtime import memory

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PATIENCE_SECONDS = 5


class Process:
    """Every stop signal becomes a KeyboardInterrupt, so that the run unwinds and cleans up."""

    def __init__(self) -> None:
        self.stopped_by = 0
        self._unwinding = False
        self._leaving = threading.Lock()

    def run(self, command: Callable[[], int]) -> NoReturn:
        _prepare()
        try:
            self._listen()
            status = command()
            self._unwinding = True  # too late to stop
        except KeyboardInterrupt:
            self._leave_stopped()
        with self._leaving:
            _exit(status)

    def _listen(self) -> None:
        # Python runs handlers only between bytecodes; this pipe hears a signal at once.
        heard, tell = os.pipe()
        os.set_blocking(tell, False)
        signal.set_wakeup_fd(tell)
        threading.Thread(target=self._watch, args=[heard], daemon=True).start()
        sys.unraisablehook = self._swallowed
        for number in _STOP_SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self._interrupt)

    def _interrupt(self, number: int, frame: object) -> None:
        self.stopped_by = number
        if not self._unwinding:  # a second Ctrl-C must not cut the cleaning short
            self._unwinding = True
            raise KeyboardInterrupt

    def _swallowed(self, lost: sys.UnraisableHookArgs) -> None:
        """A finalizer or a C callback cannot pass the interrupt on, so it is raised again."""
        if lost.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(lost)
            return
        self._unwinding = False
        main = threading.main_thread().ident
        threading.Timer(0.02, signal.pthread_kill, [main, self.stopped_by]).start()

    def _watch(self, heard: int) -> None:
        """End a process that is stuck in a library, or on a server that does not answer."""
        while (number := os.read(heard, 1)[0]) not in _STOP_SIGNALS:
            pass
        self.stopped_by = number
        time.sleep(_PATIENCE_SECONDS)
        self._leave_stopped()

    def _leave_stopped(self) -> NoReturn:
        with self._leaving:
            number = self.stopped_by or signal.SIGINT
            write_stderr(ERASE_LINE * sys.stderr.isatty())
            write_stderr(f"sqlmine: stopped by {signal.Signals(number).name}\n")
            _exit(128 + number, flush=False)


def _prepare() -> None:
    memory.owns_process = True
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy would start a pool that is not used
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by a scheduler
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _exit(status: int, *, flush: bool = True) -> NoReturn:
    """Remove scratch files, but skip the interpreter's slow teardown of Numba and Arrow."""
    atexit._run_exitfuncs()
    with suppress(OSError):
        if flush:
            sys.stdout.flush()
    os._exit(status)
