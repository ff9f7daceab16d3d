"""pyfim, Borgelt's miners in C: lists in, lists out."""

import signal
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Clock, Measure, fastest
from benchmarks.harness.answers import digest_lists, fimi_lists

ALGORITHMS = ("fpgrowth", "eclat")


def pyfim(
    bench: Bench,
    path: Path,
    target: str,
    min_count: int,
    *,
    read: Callable[[Path], list] = fimi_lists,
    algorithms: tuple[str, ...] = ALGORITHMS,
) -> Measure:
    """The fastest of the algorithms. Reading the baskets is not timed."""
    job = (read, path, target, min_count)
    best = fastest(*bench.series(len(algorithms), _mine, algorithms, *job))
    if best.failure and algorithms[1:]:  # the first ran out the time, so the others never began
        return pyfim(bench, path, target, min_count, read=read, algorithms=algorithms[1:])
    return best


def race(clock: Clock, rivals: list[Callable], answer: Callable) -> Iterator:
    """A step of a series for each rival. One that falls well behind ends the process.

    Either algorithm can take minutes where the other takes a second, and only the faster counts.
    """
    patience = 0.0  # the first rival has no limit

    def within_patience(rival: Callable):
        nonlocal patience
        signal.setitimer(signal.ITIMER_REAL, patience)  # with no handler, it stops C code too
        output = rival()
        signal.setitimer(signal.ITIMER_REAL, patience := 0.0)  # its repeats have no limit
        return output

    for rival in rivals:
        found = answer(clock.best(partial(within_patience, rival)))
        patience = 0.3 + 1.25 * clock.seconds
        yield found


def _mine(clock: Clock, algorithms, read, path: Path, target: str, min_count: int) -> Iterator:
    import fim

    baskets = [*read(path), []]  # pyfim omits itemsets that are in every basket
    options = {"target": target[0], "supp": -min_count, "report": "a"}
    rivals = [partial(getattr(fim, name), baskets, **options) for name in algorithms]
    return race(clock, rivals, digest_lists)
