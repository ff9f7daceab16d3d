"""What each feature stands beside: pyfim with its reading, bare SQL, or a floor.

Each is a series of steps, of which the fastest counts. `found` is sqlmine's answer, from which
pyfim learns the threshold of a top-k run, and a floor the size of its output.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.harness import Clock
from benchmarks.harness.peers import ALGORITHMS, race
from benchmarks.matrix.features import POSTGRES
from benchmarks.matrix.formats import FORMATS, LISTS
from benchmarks.matrix.inputs import Job

_OUTPUT = """
DROP TABLE IF EXISTS floor_output;
CREATE TABLE floor_output AS SELECT n AS itemset_id, ARRAY[{items}] AS items, n AS count
FROM generate_series(1, {rows}) AS numbers(n)"""


def pyfim(clock: Clock, job: Job, found: tuple) -> Iterator:
    import fim

    options = job.options

    def mine(algorithm: str) -> list:
        rows = []
        for baskets in _groups(job):
            support = Fraction(str(options.get("min_support", 0)))
            count = max(math.ceil(support * len(baskets)) or found[2], options["min_count"])
            baskets.append([])  # pyfim omits itemsets that are in every basket
            settings = {"target": options.get("target", "all")[0]}
            if confidence := options.get("min_confidence"):
                settings = {"target": "r", "conf": 100 * confidence - 1e-9, "zmin": 2, "mode": "o"}
            rows += getattr(fim, algorithm)(baskets, supp=-count, report="a", **settings)
        return rows

    def answer(rows: list) -> tuple:
        counts = [row[-1] for row in rows]
        return len(counts), sum(counts), min(counts)

    return race(clock, [partial(mine, algorithm) for algorithm in ALGORITHMS], answer)


def bare_sql(clock: Clock, job: Job, found: tuple) -> Iterator:
    yield tuple(clock.best(partial(_query, job, job.feature.sql))[0])


def floor(clock: Clock, job: Job, found: tuple | None) -> Iterator:
    """One aggregating scan, and for `mine` as many rows written to where ours went."""
    out = job.options.get("out", ":memory:")
    # The itemsets of the shape "many" have nine items of text on average; others have about three.
    item, size = ("'product-' || n % {}", 9) if job.feature.shape == "many" else ("n % {}", 3)
    items = ", ".join(item.format(10 + place) for place in range(size))

    def scan_and_write() -> None:
        _query(job, job.feature.sql)
        if job.feature.command == "mine":
            with _server(out) if "://" in out else duckdb.connect(out) as connection:
                connection.execute(_OUTPUT.format(items=items, rows=found[0]))

    yield clock.best(scan_and_write)


def _groups(job: Job) -> list[list]:
    """The baskets of each group, as lists."""
    name = job.feature.format
    if name != POSTGRES and (read := FORMATS[name].lists):
        return [read(job.place)]
    if group := job.options.get("group_by"):
        baskets = f"SELECT {group}, list(item_id) AS items FROM sales GROUP BY {group}, basket_id"
        return [
            row[0] for row in _query(job, f"SELECT list(items) FROM ({baskets}) GROUP BY {group}")
        ]
    return [[row[0] for row in _query(job, "FROM sales" if name == "lists" else LISTS)]]


def _query(job: Job, sql: str) -> list[tuple]:
    if job.feature.format == POSTGRES:
        with _server(job.place, job.schema) as connection, connection.cursor() as cursor:
            if not sql.startswith("COPY"):
                return cursor.execute(sql).fetchall()
            with cursor.copy(sql) as blocks, Path("peer.csv").open("wb") as file:
                file.writelines(blocks)
            return [(cursor.rowcount,)]
    stored = job.feature.format == "duckdb"
    with duckdb.connect(job.place if stored else ":memory:", read_only=stored) as connection:
        if "$path" in sql:
            return connection.execute(sql, {"path": str(job.place)}).fetchall()
        if not stored:
            connection.execute(f"CREATE VIEW sales AS FROM '{job.place}'")
        return connection.execute(sql).fetchall()


def _server(url: str, schema: str = "public"):
    import psycopg

    return psycopg.connect(url, options=f"-c search_path={schema} -c work_mem=128MB")


# A peer's function, and the steps of its series.
PEERS = {"pyfim": (pyfim, len(ALGORITHMS)), "SQL": (bare_sql, 1), "floor": (floor, 1)}
