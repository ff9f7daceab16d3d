"""Progress in a Jupyter notebook: one line below the cell, which goes when the work is done."""

import html
import sys
import time

from sqlmine.runtime.progress import ShownProgress

SILENT_SECONDS = 1.0
_REFRESH_SECONDS = 0.25


def in_notebook() -> bool:
    """IPython is never imported for this, since a notebook has it already."""
    ipython = sys.modules.get("IPython")
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


class NotebookProgress(ShownProgress):
    def __init__(self) -> None:
        super().__init__()
        self._began = time.monotonic()
        self.phase("starting")

    def phase(self, name: str, total: float | None = None) -> None:
        self._name, self._total, self._done, self._note = name, total, 0.0, ""

    def advance(self, amount: float) -> None:
        self._done += amount

    def note(self, message: str) -> None:
        self._note = message

    def _follow(self) -> None:
        if self._finished.wait(SILENT_SECONDS):
            return
        line = sys.modules["IPython.display"].display(self._line(), raw=True, display_id=True)
        while not self._finished.wait(_REFRESH_SECONDS):
            line.update(self._line(), raw=True)
        line.update({"text/plain": ""}, raw=True)

    def _line(self) -> dict[str, str]:
        text = f"{self._name}, {time.monotonic() - self._began:.0f} s so far. {self._note}"
        amount = f' max="{self._total}" value="{self._done}"' if self._total else ""
        return {
            "text/plain": text,
            "text/html": f"<progress{amount}></progress> {html.escape(text)}",
        }
