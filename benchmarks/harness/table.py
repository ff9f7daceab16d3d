"""Measures, and the Markdown table that compares them."""

from dataclasses import dataclass, replace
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


class Table:
    """Use in a `with`. Rows appear as they are measured, and the geometric means at the end."""

    def __init__(self, title: str, tools: tuple[str, ...], faults: list[str]) -> None:
        self._title, self._tools, self._faults = title, tools, faults
        self._ratios: list[list[tuple[float, bool]]] = [[] for _ in tools[1:]]
        self._rows = 0

    def __enter__(self) -> Self:
        return self

    def add(self, case: str, *measures: Measure | None, expected: Any = None, note="") -> None:
        """One measure for each tool, or None where a tool was not run. Answers must agree."""
        ours, *others = measures
        assert ours is not None
        answers = [expected, *(measure.answer for measure in measures if measure)]
        answers = [answer for answer in answers if answer is not None]
        verdict = "agree" if len(answers) > 1 else ""
        if any(answer != answers[0] for answer in answers):
            verdict = "DIFFER"
            self._faults.append(f"{self._title}, {case}: the answers differ: {answers}")
        if ours.failure:
            self._faults.append(f"{self._title}, {case}: {ours.failure}")
        cells = [case, *ours.cells()]
        for other, ratios in zip(others, self._ratios, strict=True):
            ratio = ""
            if other and not ours.failure and other.failure in (None, "timeout"):
                ratios.append((other.seconds / ours.seconds, bool(other.failure)))
                ratio = _mean(ratios[-1:])
            cells += [*(other.cells() if other else ["", ""]), ratio]
        self._print([*cells, verdict, note])

    def __exit__(self, *error: object) -> None:
        if self._rows > 1 and any(self._ratios):
            means = [cell for ratios in self._ratios for cell in ("", "", _mean(ratios))]
            self._print(["**geometric mean**", "", "", *means, "", ""])

    def _print(self, cells: list[str]) -> None:
        if not self._rows:
            ours, *others = self._tools
            header = ["case", f"{ours} s", "MB"]
            header += [cell for tool in others for cell in (f"{tool} s", "MB", "ratio")]
            print(f"\n### {self._title}\n\n| {' | '.join(header)} | answers | note |")
            print("|---|" + "--:|" * (len(header) - 1) + "---|---|")
        self._rows += 1
        print(f"| {' | '.join(cells)} |", flush=True)


def _mean(ratios: list[tuple[float, bool]]) -> str:
    if not ratios:
        return ""
    at_least = "> " if any(stopped for _, stopped in ratios) else ""
    return f"{at_least}{geometric_mean(ratio for ratio, _ in ratios):.2f}"
