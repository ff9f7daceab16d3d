"""The approximate experiment of the SaM paper, plotted in docs/approximate.svg.

Cases are named like "census 1/8 on 10, one". `--set census=2000,1000` sets a data set's minimum
counts, and `--set plot=FILE` the picture.
"""

import itertools
from collections import Counter

from benchmarks.harness import ROOT, drawing
from benchmarks.harness.answers import fimi_arrow, fimi_lists

COUNTS = {"census": "1000", "bms1": "200"}
PENALTIES = (32, 16, 8)  # one in so many
ITEMS = (10, 20, 40)
INSERTIONS = {"one": 1, "two": 2, "unlimited": None}


def mine(clock, path, min_count, cases):
    """A step of a series for each case, in one warm process."""
    import sqlmine

    counts = Counter(itertools.chain.from_iterable(fimi_lists(path)))
    baskets = fimi_arrow(path)
    sqlmine.mine([[1]], min_count=1, penalty=0.5)  # loads the libraries
    for limit, items, part in cases:
        options = {
            "penalties": {item: 1 / part for item, _ in counts.most_common(items)},
            "min_weight": part ** -INSERTIONS[limit] if INSERTIONS[limit] else 0,
        }
        with clock:
            found = sqlmine.mine(baskets, item="items", min_count=min_count, **options).run.itemsets
        yield found


def run(bench):
    panels = {}
    with bench.table("Approximate mining", "sqlmine") as table:
        for name, default in COUNTS.items():
            cases = {
                (limit, items, part): case
                for limit, items, part in itertools.product(INSERTIONS, ITEMS, PENALTIES)
                if bench.wants(case := f"{name} 1/{part} on {items}, {limit}")
            }
            for count in bench.settings.get(name, default).split(",") if cases else []:
                measures = bench.series(len(cases), mine, bench.fimi(name), int(count), list(cases))
                for ((limit, items, part), case), measure in zip(
                    cases.items(), measures, strict=True
                ):
                    table.add(f"{case}, count {count}", measure, note=f"{measure.answer} itemsets")
                    if not measure.failure:
                        lines = panels.setdefault(f"{name}, minimum count {count}", {})
                        lines.setdefault((limit, items), {})[part] = measure
    if panels:
        plot(panels, bench.settings.get("plot", ROOT / "docs" / "approximate.svg"))


def plot(panels, path):
    figure = drawing.figure(9, 3 * len(panels))
    colours = dict(zip(ITEMS, drawing.COLOURS, strict=True))
    dashes = dict(zip(INSERTIONS, (":", "--", "-"), strict=True))
    rows = figure.subplots(len(panels), 2, squeeze=False)
    for row, (title, lines) in zip(rows, panels.items(), strict=True):
        for axes, label, field in zip(
            row, ("itemsets", "seconds"), ("answer", "seconds"), strict=True
        ):
            for (limit, items), measures in lines.items():
                axes.plot(
                    [PENALTIES.index(part) for part in measures],
                    [getattr(measure, field) for measure in measures.values()],
                    linestyle=dashes[limit],
                    color=colours[items],
                    marker=".",
                    label=f"{items} items, {limit}",
                )
            axes.set(title=title, xlabel="penalty", ylabel=label, ylim=(0, None))
            axes.set_xticks(range(len(PENALTIES)), [f"1/{part}" for part in PENALTIES])
    legend = rows[0][0].get_legend_handles_labels()
    figure.legend(*legend, title="insertions", loc="outside right upper")
    drawing.save(figure, path)
