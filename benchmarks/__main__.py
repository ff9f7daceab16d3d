"""Run sqlmine beside its peers, check that the answers agree, and print Markdown tables."""

import argparse
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.harness import GENERATED, ROOT, Bench, MissingData, describe_machine


def main() -> int:
    modules = pkgutil.iter_modules([str(ROOT / "benchmarks")])
    suites = [module.name for module in modules if module.name not in ("__main__", "harness")]
    suites.sort(key=lambda suite: suite == "plots")  # it draws what the others have saved
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(suites)} (default: all)")
    add("--data", type=Path, default=ROOT.parent / "shared" / "data", help="the public data sets")
    add("--only", action="append", default=[], metavar="TEXT", help="cases with this in their name")
    add("--scale", type=float, default=1, help="factor on the size of generated inputs")
    add("--repeat", type=int, default=1, help="report the fastest of so many runs")
    add("--timeout", type=float, default=60, help="seconds after which a run is stopped")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a suite's own setting")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(suites):
        parser.error(f"no suite {unknown.pop()!r}; the suites are {', '.join(suites)}")

    settings = dict(setting.split("=", 1) for setting in args.set)
    bench = Bench(args.data.absolute(), args.only, args.scale, args.repeat, args.timeout, settings)
    # Figures at full size are kept in the repository, so that the plots can be drawn again.
    bench.results = (
        ROOT / "benchmarks" / "results"
        if args.scale == 1
        else GENERATED / f"results-{args.scale:g}"
    )
    print(describe_machine())
    for suite in args.suites or suites:
        try:
            import_module(f"benchmarks.{suite}").run(bench)
        except MissingData as reason:
            print(f"\nSkipped the rest of {suite}: {reason}.")
    for fault in bench.faults:
        print(f"FAULT: {fault}", file=sys.stderr)
    return 1 if bench.faults else 0


if __name__ == "__main__":
    raise SystemExit(main())
