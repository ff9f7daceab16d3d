"""The rows of the matrix."""

from dataclasses import dataclass, field

from benchmarks.matrix.formats import WIDE_COLUMNS

POSTGRES = "postgres"
COUNTED_ITEMS = 15  # `count` is given every pair of the items below this
RELATED_TO = [1, 2]


@dataclass(frozen=True)
class Feature:
    name: str
    options: dict = field(default_factory=dict)
    size: int = 30_000  # of the small input: baskets, or the itemsets of a stored result
    command: str = "mine"
    shape: str = "sales"  # a key of inputs.SHAPES, or "stored"
    format: str = "parquet"  # a key of formats.FORMATS, or POSTGRES
    peer: str = "pyfim"  # a key of peers.PEERS
    sql: str = ""  # for the peers "SQL" and "floor"


def _mine(name, size=30_000, shape="sales", format="parquet", peer="pyfim", sql="", **options):
    options = options if "top_k" in options else {"min_support": 0.001, **options}
    options["min_count"] = 3  # only for small scales, where a support would mean a single basket
    return Feature(name, options, size, "mine", shape, format, peer, sql or _SCAN)


def _read(name, command, sql, size=30_000, format="duckdb", peer="SQL", **options):
    return Feature(name, options, size, command, "stored", format, peer, sql)


_SCAN = "SELECT item_id, count(*) FROM sales GROUP BY item_id"
_WEIGH = "SELECT item_id, sum(weight) FROM sales GROUP BY item_id"
_WIDE = "SELECT sum(COLUMNS(*)) FROM sales"
_ARFF = f"SELECT sum(COLUMNS(*)) FROM read_csv($path, skip = {WIDE_COLUMNS + 2}, header = false)"
_COUNT = f"""
WITH wanted AS (SELECT * FROM sales WHERE item_id < {COUNTED_ITEMS})
SELECT sum(count)::bigint FROM (
    SELECT count(*) AS count FROM wanted AS a JOIN wanted AS b USING (basket_id)
    WHERE a.item_id < b.item_id GROUP BY a.item_id, b.item_id
) AS pairs"""
_RELATED = f"""
SELECT sum(count)::bigint FROM stored_itemsets WHERE size = 3 AND items @> ARRAY{RELATED_TO}"""
_DIFF = """
SELECT count(*) FROM earlier FULL JOIN stored_itemsets AS later USING (items)
WHERE earlier.support IS DISTINCT FROM later.support"""
_COPY = "COPY (SELECT * FROM stored_{}) TO {}"
_FIMI = "COPY (SELECT array_to_string(items, ' '), count FROM stored_itemsets) TO 'peer.txt'"
_STRONGEST = """COPY (
    SELECT * FROM (FROM stored_rules ORDER BY lift DESC LIMIT 6000)
    UNION ALL BY NAME (FROM stored_itemsets ORDER BY count DESC LIMIT 6000)
) TO 'peer.json'"""
_CSV = _COPY.format("itemsets", "STDOUT (FORMAT csv)")

FEATURES = [
    _mine("target all"),
    _mine("target closed", target="closed"),
    _mine("target maximal", target="maximal"),
    _mine("rules", min_support=0.0005, min_confidence=0.1),
    _mine("top-k, LCM", top_k=10_000),
    _mine("weights", shape="weighted", peer="floor", sql=_WEIGH, weight="weight"),
    _mine("thousands of tiny groups", shape="groups", min_support=0.2, group_by="store"),
    _mine("SaM", 10_000, algorithm="sam", min_support=0.003),
    _mine("SaM, closed", 10_000, algorithm="sam", min_support=0.003, target="closed"),
    _mine("top-k, SaM", 10_000, algorithm="sam", top_k=2000),
    _mine("approximate", 5000, peer="floor", min_support=0.01, penalties=20, min_weight=0.1),
    _mine("long baskets", 600, "long", min_support=0.05),
    _mine("a million distinct items", shape="distinct"),
    _mine("heavy skew", shape="skew"),
    _mine("text keys and items", shape="text"),
    _mine("huge output", 2000, "huge", min_support=0.2),
    _mine("read a list column", format="lists"),
    _mine("read CSV", format="csv"),
    _mine("read gzip", 15_000, format="gzip"),
    _mine("read FIMI", format="fimi"),
    _mine("read a basket a line", format="lines"),
    _mine("read JSON Lines", 15_000, format="jsonl"),
    _mine("read wide CSV", 10_000, format="wide", peer="floor", sql=_WIDE),
    _mine("read ARFF", 10_000, format="arff", peer="floor", sql=_ARFF),
    _mine("read Excel", 500, format="xlsx", min_support=0.02),
    _mine("from DuckDB", format="duckdb"),
    _mine("from SQLite", 5000, format="sqlite", min_support=0.003),
    _mine("from PostgreSQL", 10_000, format=POSTGRES, min_support=0.003),
    _mine("to DuckDB", 2000, "many", peer="floor", min_support=0.2, out="duckdb"),
    _mine("to PostgreSQL", 2000, "many", peer="floor", min_support=0.2, out=POSTGRES),
    _mine("SaM in PostgreSQL", 2000, format=POSTGRES, algorithm="sam", min_support=0.01),
    Feature("estimate", {"min_support": 0.001}, command="estimate", peer="floor", sql=_SCAN),
    Feature("count", command="count", peer="SQL", sql=_COUNT),
    Feature("count, PostgreSQL", {}, 10_000, "count", format=POSTGRES, peer="SQL", sql=_COUNT),
    _read("related", "related", _RELATED),
    _read("diff", "diff", _DIFF),
    _read("export Parquet", "export", _COPY.format("itemsets", "'peer.parquet'"), out="o.parquet"),
    _read("export CSV", "export", _COPY.format("itemsets", "'peer.csv'"), out="o.csv"),
    _read("export FIMI", "export", _FIMI, out="o.txt"),
    _read("export rules", "export", _COPY.format("rules", "'peer.csv'"), out="o.csv", what="rules"),
    _read("report", "report", _STRONGEST, peer="floor", out="o.html"),
    _read("related, PostgreSQL", "related", _RELATED, 10_000, POSTGRES),
    _read("diff, PostgreSQL", "diff", _DIFF, 10_000, POSTGRES),
    _read("export CSV, PostgreSQL", "export", _CSV, 10_000, POSTGRES, out="o.csv"),
]
