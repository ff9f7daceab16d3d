"""`sqlmine recommend` against equi-joins in DuckDB and Spark's `transform`.

A million baskets meet 200,000 rules that were mined from other baskets of the same shop. sqlmine
and DuckDB are whole processes that read Parquet and write each basket's top ten as Parquet; only
sqlmine has a memory limit. Spark gets a fitted model and a running session, does not rank, and
writes nothing. It is stopped at 21 times our time.
"""

from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import Measure, fastest
from benchmarks.spark import STOPPED, timed_until

SALES = {"basket": "basket_id", "item": "item_id"}

_PROGRAM = """
import sys, duckdb
results, script = sys.argv[1:]
duckdb.execute(f"ATTACH '{results}' AS stored (READ_ONLY); {script}")
"""
_START = """
SET preserve_insertion_order = false;
CREATE TABLE lines AS SELECT DISTINCT basket_id, item_id FROM '{baskets}';
CREATE TABLE rules AS
SELECT antecedent, consequent[1] AS item, count, confidence, lift, CAST(row_number() OVER (
    ORDER BY confidence DESC, count DESC, consequent, len(antecedent), antecedent) AS int) AS rule
FROM stored.shop_rules;
"""
# A rule meets the baskets that hold its antecedent's rarest item, which are then tested whole.
_BY_RAREST_ITEM = """
CREATE VIEW matches AS
WITH keyed AS (
    SELECT rule, item, any_value(antecedent) AS antecedent, arg_min(member, i.count) AS item_id
    FROM (SELECT *, unnest(antecedent) AS member FROM rules) AS r
    JOIN (SELECT item AS member, count FROM stored.shop_items) AS i USING (member)
    GROUP BY rule, item
), baskets AS (SELECT basket_id, list(item_id) AS items FROM lines GROUP BY basket_id)
SELECT basket_id, item, rule
FROM (SELECT *, unnest(items) AS item_id FROM baskets) JOIN keyed USING (item_id)
WHERE len(antecedent) = 1 OR list_has_all(items, antecedent);
"""
# The antecedents that a basket holds, grown one item a join along a prefix tree.
_PREFIXES = """
CREATE TABLE nodes AS
SELECT prefix, CAST(row_number() OVER () AS int) AS node FROM (
    SELECT DISTINCT antecedent[:size] AS prefix
    FROM (SELECT antecedent, unnest(range(len(antecedent) + 1)) AS size FROM rules));
CREATE TABLE edges AS
SELECT p.node AS parent, c.prefix[-1] AS item_id, c.node, len(c.prefix) AS depth
FROM nodes AS c JOIN nodes AS p ON p.prefix = c.prefix[:len(c.prefix) - 1] WHERE len(c.prefix) > 0;
CREATE TABLE held_1 AS
SELECT basket_id, item_id, node FROM lines JOIN edges USING (item_id) WHERE depth = 1;
SET disabled_optimizers = 'join_order';
"""
_LONGER_PREFIXES = """
CREATE TABLE held_{depth} AS
SELECT l.basket_id, l.item_id, e.node
FROM (SELECT * FROM held_{before} WHERE node IN (SELECT parent FROM edges)) AS h
JOIN lines AS l ON l.basket_id = h.basket_id AND l.item_id > h.item_id
JOIN (FROM edges WHERE depth = {depth}) AS e ON e.parent = h.node AND e.item_id = l.item_id;
"""
_BY_PREFIXES = """
CREATE VIEW matches AS
SELECT basket_id, item, rule
FROM ({held}) JOIN (FROM rules JOIN nodes ON prefix = antecedent) USING (node);
"""
_FINISH = """
COPY (
    WITH best AS (
        SELECT basket_id, min(rule, 10) AS rules
        FROM (SELECT basket_id, item AS item_id, min(rule) AS rule FROM matches GROUP BY ALL)
        ANTI JOIN lines USING (basket_id, item_id)
        GROUP BY basket_id
    )
    SELECT basket_id, rank, item, antecedent, count, confidence, lift
    FROM (SELECT basket_id, unnest(rules) AS rule, generate_subscripts(rules, 1) AS rank FROM best)
    JOIN rules USING (rule)
) TO '{out}';
"""


def run(bench):
    mined, baskets = bench.sales(100_000, seed=2), bench.sales(bench.scaled(1_000_000))
    with bench.folder() as folder:
        results, out = folder / "results.duckdb", folder / "out.parquet"
        rules, longest, *limits = bench.call(_mine, mined, bench.scaled(200_000), results).answer

        def answered(measure):
            return (
                measure if measure.failure else measure.answering(bench.call(_digest, out).answer)
            )

        options = ["--basket=basket_id", "--item=item_id", "--memory-limit=512MB", "--out", out]
        ours = answered(bench.command("recommend", "shop", baskets, "--db", results, *options))
        if ours.peak > 512 * 2**20:
            bench.faults.append(f"recommend took {ours.peak >> 20}MB, past its limit")
        depths = range(1, longest + 1)
        by_prefixes = _PREFIXES + "".join(
            _LONGER_PREFIXES.format(depth=depth, before=depth - 1) for depth in depths[1:]
        )
        by_prefixes += _BY_PREFIXES.format(
            held=" UNION ALL ".join(f"FROM held_{d}" for d in depths)
        )
        start, finish = _START.format(baskets=baskets), _FINISH.format(out=out)
        joins = [
            answered(bench.python(_PROGRAM, results, start + join + finish))
            for join in (_BY_RAREST_ITEM, by_prefixes)
        ]
        spark, patience = None, 21 * ours.seconds
        if find_spec("pyspark") and bench.wants("spark") and not ours.failure:
            spark = bench.call(
                _transform, mined, baskets, *limits, patience, timeout=patience + 600
            )
            spark = Measure(patience, failure="timeout") if spark.answer == STOPPED else spark
    by_item, by_prefix = (join.cells()[0] for join in joins)
    with bench.table("Recommendations", "sqlmine", "DuckDB", "Spark") as table:
        case = f"{bench.scaled(1_000_000):,} baskets, {rules:,} rules"
        note = f"joins by rarest item {by_item} s, by prefixes {by_prefix} s"
        table.add(case, ours, fastest(*joins), spark, note=note)


def _mine(clock, path, rules, results):
    """Store about so many rules. Gives their number, the longest antecedent and the thresholds."""
    import sqlmine

    probe = sqlmine.mine(path, **SALES, top_k=rules // 2, min_size=2, min_confidence=0)
    best = f"SELECT * FROM rules ORDER BY confidence DESC LIMIT {rules}"
    [least] = probe.sql(f"SELECT min(count) AS c, min(confidence) AS f FROM ({best})").to_pylist()
    limits = {"min_count": least["c"], "min_confidence": least["f"]}
    result = sqlmine.mine(path, **SALES, **limits, out=results, name="shop")
    longest = result.sql("SELECT max(len(antecedent)) FROM rules")[0][0].as_py()
    return result.run.rules, longest, (least["c"] - 0.5) / result.run.baskets, least["f"]


def _digest(clock, path):
    import duckdb

    row = "basket_id::bigint, rank::bigint, item::bigint, antecedent::bigint[], count, confidence"
    return duckdb.read_parquet(str(path)).aggregate(f"count(*), bit_xor(hash({row}))").fetchall()


def _transform(clock, mined, baskets, support, confidence, patience):
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql.functions import collect_set

    from tests.spark.cluster import local_cluster

    settings = {"spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "8"}
    with local_cluster(Path.cwd(), "local[*]", **settings) as session:

        def lists(path):
            rows = session.read.parquet(str(path)).groupBy("basket_id")
            return rows.agg(collect_set("item_id").alias("items"))

        model = FPGrowth(minSupport=support, minConfidence=confidence).fit(lists(mined).cache())
        model.associationRules.cache().count()

        def transform():
            model.transform(lists(baskets)).write.format("noop").mode("overwrite").save()

        return timed_until(patience, session, clock, transform)
