"""Whole processes on a small job, beside a floor: Python that only imports what the job needs."""

from benchmarks.harness import ROOT, Bench

_SALES = [ROOT / "examples" / "sales.csv", "--basket", "order_id", "--item", "sku"]
_FIMI = ["mine", ROOT / "examples" / "baskets.dat", "--min-count", 12]
_STORAGE = "duckdb, pyarrow.compute"
_CASES = {
    "help": (["mine", "--help"], "argparse", 0.2),
    "small FIMI file": (_FIMI, f"{_STORAGE}, numba", 1.5),
    "small CSV, rules": (
        ["mine", *_SALES, "--min-support", "1%", "--min-confidence", 0.5],
        f"{_STORAGE}, numba",
        1.5,
    ),
    "small FIMI file, SaM": ([*_FIMI, "--algorithm", "sam"], _STORAGE, 1.5),
}


def run(bench: Bench) -> None:
    with bench.table("Start-up", "sqlmine", "imports alone") as table:
        for case, (arguments, imports, goal) in _CASES.items():
            if bench.wants(case):
                bench.command(*arguments)  # fills the kernel cache
                floor = bench.python(f"import {imports}")
                table.add(case, bench.command(*arguments), floor, note=f"goal {goal} s")
        for target in ("all", "closed", "maximal"):
            if bench.wants(case := f"first run after installing, {target}"):
                # A relative cache is inside the run's own new folder, so it starts empty.
                cold = bench.command(*_FIMI, "--target", target, env={"XDG_CACHE_HOME": "cache"})
                table.add(case, cold, None, note="goal 25 s")
