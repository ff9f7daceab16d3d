"""pyfim, Borgelt's miners in C: lists in, lists out."""

import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import Bench, Clock, Measure, fastest
from benchmarks.harness.answers import Digest, digest_lists, fimi_lists


def pyfim(
    bench: Bench,
    path: Path,
    target: str,
    min_count: int,
    *,
    read: Callable[[Path], list] = fimi_lists,
    algorithms: tuple[str, ...] = ("fpgrowth", "eclat"),
) -> Measure:
    """The fastest of the algorithms. Reading the baskets is not timed."""
    job = (read, path, target, min_count)
    began = time.perf_counter()
    best = bench.call(_mine, algorithms[0], *job)
    # Either can take minutes where the other takes a second, and only the faster one counts.
    patience = 1 + 1.1 * (time.perf_counter() - began) / bench.repeat
    return fastest(best, *(bench.call(_mine, a, *job, timeout=patience) for a in algorithms[1:]))


def _mine(clock: Clock, algorithm: str, read, path: Path, target: str, min_count: int) -> Digest:
    import fim

    baskets = [*read(path), []]  # pyfim omits itemsets that are in every basket
    with clock:
        itemsets = getattr(fim, algorithm)(baskets, target=target[0], supp=-min_count, report="a")
    return digest_lists(itemsets)
