"""One thread against two where the search dominates, beside the machine's own ceiling.

The ceiling is the speed-up of two independent one-thread processes over one alone. The three ways
take turns, so that a drifting machine treats them alike, and the best of three rounds counts.
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache

from benchmarks.harness import Bench, fastest
from benchmarks.harness.answers import digest_arrow, fimi_arrow
from benchmarks.harness.table import quotient
from benchmarks.lcm import generated, long_baskets

ROUNDS = 3
WAYS = ("one thread", "two threads", "two processes")
# Data set, target, minimum count, and a minimum size that leaves little to deliver.
CASES = [
    ("connect", "maximal", 500, 31),
    ("retail", "maximal", 1, 40),
    ("t10i4d100k", "closed", 2, 14),
    ("t10i4d100k", "maximal", 1, 22),
    ("long_baskets", "closed", 15, 6),
    ("long_baskets", "all", 15, 6),
]

_baskets = cache(fimi_arrow)


def mine(path, options, threads, rows=None):
    import sqlmine

    return sqlmine.mine(_baskets(path)[:rows], item="items", threads=threads, **options).itemsets()


def take_turns(clock, path, options):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as other:
        warming = other.submit(mine, path, options, 1, rows=1)
        mine(path, options, 2, rows=1)
        warming.result()
        for _ in range(ROUNDS):
            for threads in (1, 2):
                with clock:
                    itemsets = mine(path, options, threads)
                yield digest_arrow(itemsets)
            with clock:
                theirs = other.submit(mine, path, options, 1)
                mine(path, options, 1)
                itemsets = theirs.result()
            yield digest_arrow(itemsets)


def run(bench: Bench) -> None:
    sheet = bench.sheet("Threads", *(f"{way} s" for way in WAYS), "speed-up", "ceiling")
    for name, target, min_count, min_size in CASES:
        if bench.wants(case := f"{name} {target} {min_count}, size {min_size} up"):
            options = {"target": target, "min_count": min_count, "min_size": min_size}
            path = generated(bench, long_baskets) if name == "long_baskets" else bench.fimi(name)
            turns = bench.series(ROUNDS * len(WAYS), take_turns, path, options)
            one, two, both = best = [fastest(*turns[way :: len(WAYS)]) for way in range(len(WAYS))]
            cells = [*(way.cells()[0] for way in best), quotient(one, two), quotient(one, both, 2)]
            note = f"{one.answer.itemsets:,} itemsets" if one.answer else ""
            sheet.show(case, cells, sheet.check(case, turns), note)
            sheet.save(case, dict(zip(WAYS, best, strict=True)))
