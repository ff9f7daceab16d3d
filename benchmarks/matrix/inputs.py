"""The inputs of the matrix. Items are hashes of row numbers, so every run sees the same."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import duckdb

from benchmarks.harness import Bench
from benchmarks.matrix.features import POSTGRES, Feature
from benchmarks.matrix.formats import FORMATS, LONG, converted

# `draw` is uniform on [0, 1). A basket takes most of two out of 500 bundles of three items, and
# fills its other slots with noise.
_MACROS = """
CREATE MACRO draw(n, stream) AS hash(n * 64 + stream) / 2 ** 64;
CREATE MACRO popular(n, stream, items) AS floor((items + 10) ** draw(n, stream)
    * 10 ** (1 - draw(n, stream)))::int - 10;
CREATE MACRO sales(baskets, slots := 10) AS TABLE
SELECT basket_id, slot, basket_id * slots + slot AS n, CASE WHEN slot < 6 AND draw(n, 0) < 0.85
    THEN popular(popular(basket_id, 1 + slot // 3, 500)::bigint, 3 + slot % 3, 2000)
    ELSE popular(n, 6, 20000) END AS item
FROM range(baskets) AS b(basket_id), range(slots) AS s(slot);
CREATE MACRO dense(baskets, items, seed := 0, fall := 0) AS TABLE
SELECT basket_id, item::int AS item_id FROM range(baskets) AS b(basket_id), range(items) AS i(item)
WHERE draw(basket_id * items + item, seed) < 0.95 - item * fall;
"""
SHAPES = {
    "sales": "SELECT basket_id, item AS item_id FROM sales({baskets})",
    "weighted": """SELECT basket_id, item AS item_id, 1 + basket_id % 5 AS weight
        FROM sales({baskets})""",
    # Groups of 15 baskets. They are repeated, since a fresh draw would change what is frequent.
    "groups": """SELECT basket_id * 10 + copy AS basket_id, item AS item_id,
        basket_id // 15 AS store FROM sales({baskets} // {times}), range({times}) AS c(copy)""",
    "long": """SELECT basket_id, if(slot < 6, item, floor(draw(n, 7) * 5000)::int) AS item_id
        FROM sales({baskets}, slots := 500)""",
    "distinct": "SELECT basket_id, if(slot < 6, item, 20000 + n) AS item_id FROM sales({baskets})",
    # Three items are each in 9 of 10 baskets, and one basket has a hundredth of the rows.
    "skew": """SELECT if(draw(n, 7) < 0.01, 0, basket_id) AS basket_id,
        if(slot > 6 AND draw(n, 8) < 0.9, slot, item) AS item_id FROM sales({baskets})""",
    "text": """SELECT md5(basket_id::text) AS basket_id, 'product-' || item AS item_id
        FROM sales({baskets})""",
    # Every subset is frequent: four million of them, and a quarter of a million.
    "huge": "FROM dense({baskets}, 22 + {log_scale})",
    "many": """SELECT basket_id, 'product-' || item_id AS item_id
        FROM dense({baskets}, 18 + {log_scale})""",
    "earlier": "FROM dense({baskets}, 40, seed := 1, fall := 0.02)",
    "later": "FROM dense({baskets}, 40, seed := 2, fall := 0.02)",
}
_STORED_BASKETS = 2000


@dataclass(frozen=True)
class Job:
    """A feature at one size, as the API takes it."""

    feature: Feature
    source: str
    options: dict
    place: Path | str  # the file or URL that a peer reads
    schema: str | None = None


class Inputs:
    """Files are made once and kept. Stored results and the server last as long as `stack`."""

    def __init__(self, bench: Bench, stack: ExitStack) -> None:
        self._bench, self._stack = bench, stack
        self._folder = stack.enter_context(bench.folder())
        self._made: set[str] = set()

    @cached_property
    def url(self) -> str:
        from tests.cluster import Cluster

        return self._stack.enter_context(Cluster()).url

    def job(self, feature: Feature, times: int) -> Job:
        size = max(self._bench.scaled(feature.size), 300) * times
        if feature.shape == "stored":
            return self._stored(feature, size)
        sales, options = self._table(feature.shape, size, times), dict(feature.options)
        if items := options.get("penalties"):  # so many of the most popular items get one
            text = "item,penalty\n" + "".join(f"{item},0.1\n" for item in range(items))
            options["penalties"] = self._folder / "penalties.csv"
            options["penalties"].write_text(text)
        if feature.command == "mine":
            # A new name at each size, and nothing to compare with, as in a first run.
            options |= {"name": f"mined_{len(self._made)}", "keep": 0}
            self._made.add(options["name"])
            if out := options.get("out"):
                options["out"] = self.url if out == POSTGRES else "results.duckdb"
            elif feature.format in (POSTGRES, "duckdb", "sqlite"):
                in_server = feature.format == POSTGRES and options.get("algorithm") == "sam"
                options["out"] = self.url if in_server else "results.duckdb"
        if feature.format == POSTGRES:
            schema = f"{feature.shape}_{size}"
            self._once(schema, partial(self._load, sales, schema))
            options |= {"db": self.url, **LONG}
            return Job(feature, f"{schema}.sales", options, self.url, schema)
        path = converted(self._bench, sales, feature.format)
        options |= FORMATS[feature.format].options
        if db := {"duckdb": str(path), "sqlite": f"sqlite:///{path}"}.get(feature.format):
            return Job(feature, "sales", {**options, "db": db}, path)
        return Job(feature, str(path), options, path)

    def _table(self, shape: str, baskets: int, times: int = 1) -> Path:
        log_scale = max(round(math.log2(self._bench.scale)), -12)
        select = SHAPES[shape].format(baskets=baskets, times=times, log_scale=log_scale)

        def write(path: Path) -> None:
            with duckdb.connect() as connection:
                connection.execute(_MACROS)
                rows = f"SELECT DISTINCT * FROM ({select}) ORDER BY basket_id, hash(item_id)"
                connection.sql(rows).write_parquet(str(path))

        name = f"matrix-{shape}-{baskets}-{times}-{self._bench.scale:g}.parquet"
        return self._bench.generated(name, write)

    def _once(self, name: str, make) -> None:
        if name not in self._made:
            self._made.add(name)
            make()

    def _load(self, sales: Path, schema: str) -> None:
        import pyarrow.parquet as pq

        from sqlmine.engines import connect

        rows = pq.read_table(sales)
        with connect(self.url) as database:
            database.execute(f"CREATE SCHEMA {schema}")
            database.create_table(f"{schema}.sales", rows.schema)
            database.insert(f"{schema}.sales", rows.to_reader())
            database.execute(f"VACUUM ANALYZE {schema}.sales")

    def _stored(self, feature: Feature, itemsets: int) -> Job:
        name = f"{feature.format}_{itemsets}"
        in_server = feature.format == POSTGRES
        place, schema = (self.url, name) if in_server else (self._folder / f"{name}.duckdb", None)
        self._once(name, partial(self._mine_twice, str(place), schema, itemsets))
        options = {**feature.options, "db": str(place), "schema": schema}
        return Job(feature, "stored", options, place, schema)

    def _mine_twice(self, out: str, schema: str | None, itemsets: int) -> None:
        """Two runs for `diff`, and a plain copy of the first for its peer. Rules only in DuckDB."""
        import sqlmine
        from sqlmine.engines import connect

        def execute(sql: str) -> None:
            with connect(out) if schema else duckdb.connect(out) as database:
                database.execute(sql)

        options = {"out": out, "schema": schema, "name": "stored", "top_k": itemsets, **LONG}
        options["min_confidence"] = None if schema else 0.85
        within = schema or "main"
        execute(f"CREATE SCHEMA IF NOT EXISTS {within}")
        sqlmine.mine(self._table("earlier", _STORED_BASKETS), **options)
        execute(f"CREATE TABLE {within}.earlier AS SELECT * FROM {within}.stored_itemsets")
        sqlmine.mine(self._table("later", _STORED_BASKETS), **options)
        execute("VACUUM ANALYZE" if schema else "CHECKPOINT")
