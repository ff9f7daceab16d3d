"""related, export and report as whole processes, beside the least that DuckDB alone must do."""

import random
from pathlib import Path

from benchmarks.harness import Bench

_FLOOR = """
import duckdb
duckdb.connect({db!r}, read_only=True).execute({sql!r}).fetchall()
"""
_CASES = {
    "related": (
        ["related", "r", "item 1", "item 2"],
        "SELECT items, count FROM r_itemsets WHERE size = 3 AND items @> ['item 1', 'item 2']",
    ),
    "export rules, Parquet": (
        ["export", "r", "--what", "rules", "--out", "r.parquet"],
        "COPY r_rules TO 'r.parquet'",
    ),
    "export rules, CSV": (
        ["export", "r", "--what", "rules", "--out", "r.csv"],
        "COPY r_rules TO 'r.csv'",
    ),
    "export itemsets, FIMI": (
        ["export", "r", "--out", "r.txt"],
        "COPY (SELECT array_to_string(items, ' '), count FROM r_itemsets) TO 'r.txt'",
    ),
    "report": (["report", "r"], "SELECT * FROM r_rules ORDER BY lift DESC LIMIT 6000"),
}


def _write_baskets(path: Path) -> None:
    rng = random.Random(1)
    baskets = (
        [f"item {item}" for item in range(40) if rng.random() < 0.95 - item / 50]
        for _ in range(2000)
    )
    path.write_text("\n".join(map(",".join, baskets)))


def run(bench: Bench) -> None:
    baskets = bench.generated("dense-2000-1.csv", _write_baskets)
    with bench.folder() as folder:
        db = str(folder / "r.duckdb")
        options = ["--top-k", bench.scaled(500_000), "--min-confidence", 0.5, "--json"]
        mined = bench.command(
            "mine", baskets, "--layout=baskets", "--name=r", "--out", db, *options
        )
        if mined.failure:
            bench.faults.append(f"analysis: mining the result failed: {mined.failure}")
            return
        title = "Reading {itemsets:,} itemsets and {rules:,} rules".format(**mined.summary)
        with bench.table(title, "sqlmine", "bare DuckDB") as table:
            for case, (arguments, sql) in _CASES.items():
                if bench.wants(case):
                    ours = bench.command(*arguments, "--db", db, "--memory-limit", "512MB")
                    table.add(case, ours, bench.python(_FLOOR.format(db=db, sql=sql)))
