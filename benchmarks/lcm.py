"""LCM beside pyfim in a warm process: on the known answers, and on thresholds and data unseen.

Each tool reports the best of three calls, and stops at a call that takes over 1.5 s.
"""

from functools import partial

import numpy as np

from benchmarks.harness import Bench
from benchmarks.harness.answers import digest_arrow, fimi_arrow, known_answers
from benchmarks.harness.peers import pyfim

OTHER_THRESHOLDS = {
    "chess": (1700, 1300, 1100),
    "connect": (53_000, 25_000, 18_000),
    "mushroom": (700, 40, 40),
    "retail": (8, 5, 5),
}


def zipf(rng):
    """Independent items with a long tail."""
    popularity = 1 / np.arange(1, 20_001) ** 0.9
    items = rng.choice(20_000, 3_000_000, p=popularity / popularity.sum())
    return np.split(items, np.unique(rng.integers(1, len(items), 250_000)))


def survey(rng):
    """Twenty questions of five answers, from a dozen kinds of respondent."""
    kinds = rng.integers(5, size=(12, 20))[rng.integers(12, size=50_000)]
    answers = np.where(rng.random(kinds.shape) < 0.25, rng.integers(5, size=kinds.shape), kinds)
    return answers + 5 * np.arange(20)


def long_baskets(rng):
    """Few baskets of hundreds of items, as in gene expression data."""
    shares = rng.beta(1, 9, 3000)
    return [np.flatnonzero(rng.random(3000) < shares) for _ in range(600)]


GENERATED = {zipf: (20, 20, 20), survey: (800, 800, 800), long_baskets: (25, 25, 35)}


def ours(clock, path, target, min_count):
    """On two threads, and then on one."""
    import sqlmine

    def mine(baskets, threads):
        options = {"target": target, "min_count": min_count, "threads": threads}
        return sqlmine.mine(baskets, item="items", **options).itemsets()

    baskets = fimi_arrow(path)
    mine(baskets[:10], 2)  # loads the kernels and libraries
    for threads in (2, 1):
        yield digest_arrow(clock.best(partial(mine, baskets, threads)))


def generated(bench: Bench, make):
    def write(path):
        baskets = make(np.random.default_rng(7))
        path.write_text("".join(" ".join(map(str, np.unique(basket))) + "\n" for basket in baskets))

    return bench.generated(f"{make.__name__}-7.dat", write)


def unseen(bench: Bench):
    files = {
        bench.fimi(name): counts for name, counts in OTHER_THRESHOLDS.items() if bench.has(name)
    }
    files |= {generated(bench, make): counts for make, counts in GENERATED.items()}
    for path, counts in files.items():
        for target, min_count in zip(("all", "closed", "maximal"), counts, strict=True):
            yield path, target, min_count, None


def run(bench: Bench) -> None:
    known = [(bench.fimi(row.dataset), *row[1:]) for row in known_answers(bench.data)]
    for title, cases in [("known", known), ("unseen", unseen(bench))]:
        with bench.table(f"LCM, {title} cases", "two threads", "one thread", "pyfim") as table:
            for path, target, min_count, expected in cases:
                case = f"{path.stem.removesuffix('-7')} {target} {min_count}"
                if bench.wants(f"{title} {case}"):
                    two, one = bench.series(2, ours, path, target, min_count)
                    peer = pyfim(bench, path, target, min_count)
                    note = f"{two.answer.itemsets:,} itemsets" if two.answer else ""
                    table.add(case, two, one, peer, expected=expected, note=note)
