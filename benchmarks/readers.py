"""Mining from text against mining from Parquet. --scale 1 is about 31 million rows."""

from benchmarks.harness.answers import digest_arrow
from benchmarks.matrix.formats import FORMATS, converted

BASKETS = 3_000_000


def run(bench):
    cases = [name for name in ("csv", "fimi", "lines") if bench.wants(name)]
    if not cases:
        return
    baskets = bench.scaled(BASKETS)
    title = f"Mining {baskets:,} baskets under 1GB; a ratio of 0.5 is twice Parquet's time"
    with bench.table(title, "text", "Parquet", "release") as table:
        _mine(bench, "parquet", 1000)  # so that no case pays for compiling
        parquet = _mine(bench, "parquet", baskets)
        for name in cases:
            release = _mine(bench, name, baskets, bench.release)
            table.add(name, _mine(bench, name, baskets), parquet, release)


def _mine(bench, name, baskets, command=None):
    flags = [f"--{option}={value}" for option, value in FORMATS[name].options.items()]
    flags += [f"--min-count={max(baskets // 1000, 20)}", "--memory-limit=1GB", "--name=run"]
    with bench.folder() as folder:
        path = converted(bench, bench.sales(baskets), name)
        measure = (command or bench.command)("mine", path, *flags, cwd=folder)
        if not measure or measure.failure:
            return measure
        return measure.answering(_digest(folder / "results.duckdb"))


def _digest(path):
    import sqlmine

    numbered = "SELECT items::bigint[] AS items, count FROM itemsets"  # items from CSV are text
    return digest_arrow(sqlmine.open("run", str(path)).sql(numbered))
