"""Measures, the Markdown tables that compare them, and the figures that the tables save."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any, Self


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak: int = 0  # bytes
    answer: Any = None  # None is not compared
    failure: str | None = None  # "timeout", when `seconds` is a lower bound, or "exit N"
    output: str = ""  # a command's stdout
    summary: Any = None  # the same, parsed, with --json

    def answering(self, answer: Any) -> Self:
        return replace(self, answer=answer)

    def cells(self) -> list[str]:
        if self.failure:
            return [f"> {self.seconds:g}" if self.failure == "timeout" else self.failure, ""]
        return [f"{self.seconds:.3f}", f"{self.peak / 2**20:.0f}" if self.peak else ""]


def fastest(*measures: Measure) -> Measure:
    return min(measures, key=lambda measure: (bool(measure.failure), measure.seconds))


class Sheet:
    """A table of any columns. Rows are printed and saved as they are measured."""

    def __init__(
        self, title: str, columns: Sequence[str], faults: list[str], results: Path | None
    ) -> None:
        self._title, self._columns, self._faults, self._results = title, columns, faults, results
        self._rows, self._text = 0, ""

    def check(self, case: str, ours: Sequence[Measure], *others: Measure | None) -> str:
        """Record a fault if one of ours failed or any answers differ, and give the verdict."""
        self._faults += [f"{self._title}, {case}: {m.failure}" for m in ours if m.failure]
        answers = [m.answer for m in (*ours, *others) if m and m.answer is not None]
        if any(answer != answers[0] for answer in answers):
            self._faults.append(f"{self._title}, {case}: the answers differ: {answers}")
            return "DIFFER"
        return "agree" if len(answers) > 1 else ""

    def show(self, case: str, cells: list[str], verdict: str = "", note: str = "") -> None:
        head = f"### {self._title}\n\n| case | {' | '.join(self._columns)} | answers | note |\n"
        head += "|---|" + "--:|" * len(self._columns) + "---|---|\n"
        row = f"| {' | '.join([case, *cells, verdict, note])} |\n"
        print(row if self._rows else f"\n{head}{row}", end="", flush=True)
        self._rows += 1
        self._text = (self._text or head) + row
        if self._results:
            self._results.mkdir(parents=True, exist_ok=True)
            (self._results / f"{_slug(self._title)}.md").write_text(self._text)

    def save(self, case: str, measures: dict[str, Measure | None]) -> None:
        """Replace this case's figures, and keep those of the others."""
        if not self._results:
            return
        path = self._results / f"{_slug(self._title)}.json"
        rows = json.loads(path.read_text()) if path.exists() else {}
        rows[case] = {
            name: {"seconds": m.seconds, "peak": m.peak, "failure": m.failure}
            for name, m in measures.items()
            if m and m.failure in (None, "timeout")
        }
        path.write_text(json.dumps(rows, indent=1))


def saved(results: Path, title: str) -> dict[str, dict[str, Measure]]:
    """Measures by case and by name, from the latest table whose title starts so."""
    paths = sorted(results.glob(f"{_slug(title)}*.json"), key=lambda path: path.stat().st_mtime)
    rows = json.loads(paths[-1].read_text()) if paths else {}
    return {case: {name: Measure(**m) for name, m in row.items()} for case, row in rows.items()}


class Table(Sheet):
    """Tools side by side. Use in a `with`, which ends with the geometric means."""

    def __init__(
        self, title: str, tools: tuple[str, ...], faults: list[str], results: Path | None
    ) -> None:
        columns = [f"{tools[0]} s", "MB"]
        columns += [column for tool in tools[1:] for column in (f"{tool} s", "MB", "ratio")]
        super().__init__(title, columns, faults, results)
        self._tools = tools
        self._ratios: list[list[tuple[float, bool]]] = [[] for _ in tools[1:]]

    def __enter__(self) -> Self:
        return self

    def add(self, case: str, *measures: Measure | None, expected: Any = None, note="") -> None:
        """One measure for each tool, or None where a tool was not run. Answers must agree."""
        ours, *others = measures
        assert ours is not None
        verdict = self.check(case, [ours], *others, Measure(0, answer=expected))
        cells = ours.cells()
        for other, ratios in zip(others, self._ratios, strict=True):
            ratio = ""
            if other and not ours.failure and other.failure in (None, "timeout"):
                ratios.append((other.seconds / ours.seconds, bool(other.failure)))
                ratio = _mean(ratios[-1:])
            cells += [*(other.cells() if other else ["", ""]), ratio]
        self.show(case, cells, verdict, note)
        self.save(case, dict(zip(self._tools, measures, strict=True)))

    def __exit__(self, *error: object) -> None:
        if self._rows > 1 and any(self._ratios):
            means = [cell for ratios in self._ratios for cell in ("", "", _mean(ratios))]
            self.show("**geometric mean**", ["", "", *means])


def quotient(above: Measure, below: Measure, factor: float = 1) -> str:
    """A cell with the ratio of two times, empty if either is unknown."""
    if above.failure or below.failure:
        return ""
    ratio = factor * above.seconds / below.seconds
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"


def _slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())


def _mean(ratios: list[tuple[float, bool]]) -> str:
    if not ratios:
        return ""
    at_least = "> " if any(stopped for _, stopped in ratios) else ""
    return f"{at_least}{geometric_mean(ratio for ratio, _ in ratios):.2f}"
