"""Pictures of the figures that the suites have saved at this --scale.

`--set plots=FOLDER` puts them elsewhere than in docs/, and `--set format=png` picks another format.
"""

from pathlib import Path

from benchmarks import matrix
from benchmarks.harness import ROOT, Bench
from benchmarks.harness.drawing import COLOURS, figure, save
from benchmarks.harness.table import saved
from benchmarks.matrix.features import FEATURES
from benchmarks.matrix.peers import PEERS

GROWTH_GOAL = 13


def run(bench: Bench) -> None:
    folder = Path(bench.settings.get("plots", ROOT / "docs"))
    for name, (draw, titles) in PLOTS.items():
        tables = {title: rows for title in titles if (rows := saved(bench.results, title))}
        if tables and bench.wants(name):
            save(draw(tables), folder / f"{name}.{bench.settings.get('format', 'svg')}")
        elif bench.wants(name):
            print(f"\nNo figures for {name}. Run its suite first.")


def lcm(tables):
    drawn, panels = _panels(len(tables), max(map(len, tables.values())))
    for axes, (title, rows) in zip(panels, tables.items(), strict=True):
        ways = {way: _ratios(rows, "pyfim", way) for way in ("two threads", "one thread")}
        _dots(axes, list(rows), ways, line=1)
        axes.set(title=title, xlabel="pyfim's time over sqlmine's")
    return _with_legend(drawn)


def large_tables(tables):
    [rows] = tables.values()
    drawn, (time, memory) = _panels(2, 2.5 * len(rows), sharey=True)
    _bars(time, rows, "seconds", lambda measure: measure.seconds)
    _bars(memory, rows, "peak memory, MB", lambda measure: measure.peak / 2**20)
    return _with_legend(drawn)


def sam(tables):
    drawn, panels = _panels(len(tables), 2.5 * max(map(len, tables.values())))
    for axes, (title, rows) in zip(panels, tables.items(), strict=True):
        _bars(axes, rows, "seconds", lambda measure: measure.seconds)
        axes.set_title(title)
        axes.legend(loc="upper right", bbox_to_anchor=(1, -0.13), ncols=3, columnspacing=1)
    return drawn


def features(tables):
    [rows] = tables.values()
    rows = {feature.name: rows[feature.name] for feature in FEATURES if feature.name in rows}
    drawn, (ratio, growth) = _panels(2, len(rows), sharey=True)
    _dots(ratio, list(rows), {peer: _ratios(rows, peer, "API large") for peer in PEERS}, line=1)
    ratio.set_xlabel("the peer's or floor's time over sqlmine's")
    times = _ratios(rows, "API large", "API small")
    growth.barh([list(rows).index(case) for case in times], list(times.values()), color="#8a8a8a")
    growth.axvline(GROWTH_GOAL, color="black", linewidth=1)
    growth.grid(axis="x")
    growth.set_xlabel(f"time on ten times the input (line at {GROWTH_GOAL})")
    return _with_legend(drawn)


def _panels(count, rows, **shared):
    drawn = figure(9, 1.3 + 0.17 * rows)
    return drawn, drawn.subplots(1, count, squeeze=False, **shared)[0]


def _with_legend(drawn):
    drawn.legend(*drawn.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return drawn


def _ratios(rows, above, below):
    return {
        case: row[above].seconds / row[below].seconds
        for case, row in rows.items()
        if all(name in row and not row[name].failure for name in (above, below))
    }


def _dots(axes, cases, series, line):
    for (label, values), colour, marker in zip(series.items(), COLOURS, "osD", strict=False):
        places = [cases.index(case) for case in values]
        axes.plot(list(values.values()), places, marker, color=colour, label=label, markersize=4.5)
    axes.axvline(line, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:g}" if x >= 1 else f"1/{1 / x:g}")
    axes.grid()
    _name_rows(axes, cases)


def _bars(axes, rows, label, value):
    tools = list(dict.fromkeys(tool for row in rows.values() for tool in row))
    height = 0.8 / len(tools)
    for number, (tool, colour) in enumerate(zip(tools, COLOURS, strict=False)):
        measures = {place: row[tool] for place, row in enumerate(rows.values()) if tool in row}
        places = [place - 0.4 + (number + 0.5) * height for place in measures]
        values = list(map(value, measures.values()))
        texts = [
            ("> " if measure.failure else "") + (f"{size:,.0f}" if size >= 100 else f"{size:.3g}")
            for measure, size in zip(measures.values(), values, strict=True)
        ]
        axes.bar_label(
            axes.barh(places, values, height, color=colour, label=tool), texts, padding=2
        )
    axes.margins(x=0.15)
    axes.set_xlabel(label)
    _name_rows(axes, list(rows))


def _name_rows(axes, cases):
    axes.set_yticks(range(len(cases)), cases)
    axes.set_ylim(len(cases) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


# A file's name, what draws it, and how the titles of its tables start.
PLOTS = {
    "lcm": (lcm, ["LCM, known cases", "LCM, unseen cases"]),
    "large-tables": (large_tables, ["Sales lines under 1GB"]),
    "sam": (sam, ["SaM in DuckDB", "SaM in PostgreSQL"]),
    "matrix": (features, [matrix.TITLE]),
}
