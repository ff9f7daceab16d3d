"""How a run tells where it is, and what the user should know."""

import sys
import threading
import warnings
from pathlib import Path
from typing import Self

from sqlmine.errors import SqlmineWarning
from sqlmine.options.spelling import respell


class Progress:
    """The receiver of a run's progress. Subclass it, and pass one as `progress`.

    By itself it shows no phases, prints notes and issues warnings. Any thread may call it.
    """

    def phase(self, name: str, total: float | None = None) -> None:
        """A phase begins, and the one before it ends. `total` is None if unknown."""

    def advance(self, amount: float) -> None:
        """This much more of the phase's total is done."""

    def note(self, message: str) -> None:
        """Why the run takes its time, such as compiling or waiting. It is of no use afterwards."""
        print(f"sqlmine: {message}", file=sys.stderr)

    def warn(self, message: str) -> None:
        """Something that bears on the answer, such as a named item that is not in the data."""
        package = str(Path(__file__).parents[1])
        warnings.warn(respell(message), SqlmineWarning, skip_file_prefixes=(package,))


class ShownProgress(Progress):
    """Progress that a thread of its own shows, for the length of a `with` block."""

    def __init__(self) -> None:
        self._finished = threading.Event()
        self._follower = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Self:
        self._follower.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._follower.join()

    def _follow(self) -> None:
        """Show the progress until `_finished` is set."""
        raise NotImplementedError
