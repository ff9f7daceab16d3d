"""pyfim, Borgelt's miners in C: lists in, lists out."""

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
    return fastest(*(bench.call(_mine, name, read, path, target, min_count) for name in algorithms))


def _mine(clock: Clock, algorithm: str, read, path: Path, target: str, min_count: int) -> Digest:
    import fim

    baskets = [*read(path), []]  # pyfim omits itemsets that are in every basket
    with clock:
        itemsets = getattr(fim, algorithm)(baskets, target=target[0], supp=-min_count, report="a")
    return digest_lists(itemsets)
