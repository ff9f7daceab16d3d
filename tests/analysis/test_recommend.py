import csv
import json
import random
import re
import shlex
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlmine
from sqlmine.analysis.recommend import baskets as basket_reader
from sqlmine.analysis.recommend import recommender, rules
from sqlmine.engines import connect
from tests import commands, naive_rules
from tests.analysis.conftest import AWKWARD, mine_groups

TEA = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
LONG = {"basket": "id", "item": "item", "layout": "long"}


def random_baskets(rng, items, count):
    return tuple(tuple(rng.choices(items, k=rng.randint(0, 5))) for _ in range(count))


def assert_like_twin(table, keys, expected):
    """`expected` has the twin's answer for each value of the key columns, in order."""
    rows = [
        (
            *key,
            rank,
            item,
            body,
            count,
            pytest.approx(float(confidence)),
            pytest.approx(float(lift)),
        )
        for key, offers in expected.items()
        for rank, (item, body, count, confidence, lift) in enumerate(offers, 1)
    ]
    assert table.column_names == [
        *keys,
        "rank",
        "item",
        "antecedent",
        "count",
        "confidence",
        "lift",
    ]
    assert [tuple(row.values()) for row in table.to_pylist()] == rows


@pytest.fixture
def cramped(monkeypatch, workspace):
    """Rules in many parts, and baskets that straddle batches."""

    def few_at_a_time(size, batches, join):
        return (batch[at : at + 9] for batch in batches for at in range(0, len(batch), 9))

    monkeypatch.setattr(rules, "joined_to", few_at_a_time)
    monkeypatch.setattr(rules, "BYTES_PER_SORTED_RULE", workspace.budget() // 60)
    monkeypatch.setattr(recommender, "ROWS_AT_ONCE", 40)
    monkeypatch.setattr(basket_reader, "_ROWS_AT_ONCE", 7)


@pytest.mark.parametrize("seed", range(16))
def test_agrees_with_the_twin(seed, request):
    if seed % 2:
        request.getfixturevalue("cramped")
    rng = random.Random(seed)
    items = list(range(8, rng.choice([14, 30])))  # many make a search of a node's children pay
    mined, baskets = random_baskets(rng, items, 60), random_baskets(rng, [*items, 99], 25)
    options = {"min_count": rng.randint(1, 2), "min_confidence": rng.choice([0, 0.3])}
    options |= rng.choice([{}, {"max_size": 2}, {"target": "closed"}, {"max_consequent_size": 2}])
    asked = {"top": rng.choice([1, 3, 10, 10**12]), "fill": rng.random() < 0.5}
    result = sqlmine.mine(mined, **options)
    expected = {
        (number,): naive_rules.recommendations(mined, basket, **asked, **options)
        for number, basket in enumerate(baskets, 1)
    }
    assert_like_twin(sqlmine.recommend(result, baskets, **asked), ["basket"], expected)
    rows = [{"id": n, "item": i} for n, basket in enumerate(baskets, 1) for i in basket or [None]]
    rng.shuffle(rows)
    found = sqlmine.recommend(result, pa.Table.from_pylist(rows), **LONG, **asked)
    assert_like_twin(found, ["id"], expected)


def test_each_group_has_its_own_rules(location, cramped):
    rng, items = random.Random(1), ["a", "B", "é", "z", "_"]  # collations disagree on their order
    mined = {store: random_baskets(rng, items, 20) for store in (5, 7, None)}
    options = {"min_count": 2, "min_confidence": 0.2}
    result = mine_groups(mined, out=location, **options)
    baskets = {
        (s, n): b for s in (5, 6, 7, None) for n, b in enumerate(random_baskets(rng, items, 6))
    }
    rows = [  # each basket in two rows, and its store as text under another name
        {"shop": store and str(store), "id": n, "items": part}
        for (store, n), basket in baskets.items()
        for part in (basket[:2], basket[2:])
    ]
    source = {"source": pa.Table.from_pylist(rows), "basket": "id", "item": "items"}
    with pytest.warns(sqlmine.SqlmineWarning, match="6 baskets in groups that the result"):
        found = sqlmine.recommend(result, **source, group_by="shop", top=3, fill=True)
    expected = {
        (store and str(store), n): naive_rules.recommendations(mined[store], b, 3, True, **options)
        for (store, n), b in baskets.items()
        if store in mined
    }
    assert_like_twin(found, ["shop", "id"], expected)
    with pytest.raises(sqlmine.InputError, match="store"):
        sqlmine.recommend(result, **source)


@pytest.mark.parametrize(
    "items",
    [
        pa.array(AWKWARD[:2]),
        pa.array([7, 9_000_000_000]),
        pa.array([Decimal("1.10"), Decimal("2.25")]),
        pa.array([date(2026, 3, 1), date(2026, 3, 2)]),
        pa.array([UUID(int=1).bytes, UUID(int=2).bytes], pa.uuid()),
    ],
    ids=lambda items: str(items.type),
)
def test_items_and_keys_of_any_type_also_match_their_text(items, location):
    rows = pa.table({"id": items.take([0, 0]), "item": items})
    result = sqlmine.mine(rows, **LONG, min_count=1, min_confidence=1, out=location)
    first, second = items.to_pylist()
    [row] = sqlmine.recommend(result, rows[:1], **LONG).to_pylist()
    assert (row["id"], row["item"], row["antecedent"]) == (first, second, [first])
    with Path("carts.csv").open("w") as file:
        csv.writer(file).writerows([["id", "item"], [1, first], [1, "other"]])
    assert sqlmine.recommend(result, "carts.csv", **LONG)["item"].to_pylist() == [second]


def test_007_is_not_7():
    Path("carts.dat").write_text("7\n\n8 3\n")
    result = sqlmine.mine([["007", "bond"], ["7", "up"]], min_count=1, min_confidence=1)
    assert sqlmine.recommend(result, "carts.dat")["item"].to_pylist() == ["up"]
    result = sqlmine.mine([[7, 8]], min_count=1, min_confidence=1)
    assert sqlmine.recommend(result, [["007"], ["7"]])["basket"].to_pylist() == [2]
    with pytest.warns(sqlmine.SqlmineWarning, match="No item of the source"):
        assert not sqlmine.recommend(result, [["007"]])


def test_reading_options():
    result = sqlmine.mine(TEA, min_count=2, min_confidence=0.5)
    rows = [(1, "tea"), (1, "tea"), (1, "x"), (1, None), (2, "tea"), (2, "x"), (2, "y")]
    rows += [(None, "tea"), (3, "tea")]
    source = pa.table(list(zip(*rows, strict=True)), names=["id", "item"])
    with pytest.warns(sqlmine.SqlmineWarning) as warned:
        found = sqlmine.recommend(
            result, source, **LONG, max_basket_size=2, where="id IS DISTINCT FROM 3"
        )
    assert found["id"].to_pylist() == [1]
    assert [str(each.message)[:16] for each in warned] == ["Left out 1 row w", "Left out 1 baske"]
    events = pa.table({"at": [datetime(2026, 1, 1, 0, 0, 5)], "item": ["tea"]})
    [row] = sqlmine.recommend(result, events, item="item", time="at", window="1m").to_pylist()
    assert (row["window_start"], row["item"]) == (datetime(2026, 1, 1), "milk")


def test_nothing_to_recommend_gives_no_rows():
    result = sqlmine.mine(TEA, min_count=2, min_confidence=0.5)
    no_rows = pa.table({"id": pa.array([], pa.int64()), "item": pa.array([], pa.string())})
    assert not sqlmine.recommend(result, no_rows, **LONG)
    assert sqlmine.recommend(result, [[]], fill=True)["item"].to_pylist() == ["tea", "milk"]
    with pytest.warns(sqlmine.SqlmineWarning):
        assert not sqlmine.recommend(sqlmine.mine(TEA, min_count=9, min_lift=1), TEA, fill=True)


def test_into_replaces_only_its_own_table(location):
    sqlmine.mine(TEA, min_count=2, min_confidence=0.5, out=location, name="r")

    def run(statement):
        with connect(location) as database:
            return (database.fetch if statement[0] == "S" else database.execute)(statement)

    def recommend(source, into, **options):
        return sqlmine.recommend("r", source, db=location, into=into, **LONG, **options)

    run("CREATE TABLE carts AS SELECT 1 AS id, 'tea' AS item UNION SELECT 2, 'milk'")
    assert recommend("carts", "My offers") == 2
    run('CREATE VIEW shown AS SELECT id, item FROM "My offers"')
    assert recommend("SELECT * FROM carts WHERE id = 1", "My offers") == 1
    for table in ("carts", "shown", "r_rules"):
        with pytest.raises(sqlmine.InputError, match="did not create"):
            recommend("carts", table)
    with pytest.raises(sqlmine.InputError, match="is an input"):
        recommend("My offers", "My offers")
    with pytest.raises(sqlmine.InputError, match=r"Conversion|invalid"):
        recommend("carts", "My offers", where="CAST(item AS int) > 0")
    assert run("SELECT * FROM shown") == [(1, "milk")]
    run("DROP VIEW shown; CREATE SCHEMA mart")
    for into in ("My offers", "mart.offers"):
        assert sqlmine.recommend("r", [["milk"]], db=location, into=into) == 1
    assert run("SELECT basket, item, antecedent FROM mart.offers") == [(1, "tea", ["milk"])]
    assert run('SELECT basket FROM "My offers"') == [(1,)]


def test_command_line():
    sqlmine.mine(TEA, min_count=2, min_confidence=0.5, out="results.duckdb", name="r")
    sqlmine.mine(TEA, min_count=2, out="results.duckdb", name="plain")
    Path("carts.csv").write_text(carts := "rank,id,item\n1,A,tea\n1,A,jam\n2,B,jam\n")
    command = ["recommend", "r", "carts.csv", "--item=item"]
    shown = commands.sqlmine(*command, "--basket=id").stdout.splitlines()
    assert shown[1].split() == ["A", "1", "milk", "{tea}", "2", "66.67%", "1.33"]
    rows = json.loads(commands.sqlmine(*command, "--basket=id", "--fill", "--json").stdout)
    assert [row["antecedent"] for row in rows] == [["tea"], None, None]
    for out in ("o.parquet", "o.parquet", "o.csv"):
        told = commands.sqlmine(*command, "--basket=id", "--fill", "--out", out).stdout
        assert told == f"Wrote 3 recommendations to {out}.\n"
    assert pq.read_table("o.parquet").to_pylist() == rows
    assert Path("o.csv").read_text().splitlines()[1].startswith('"A",1,"milk","[""tea""]",2,')
    for arguments, message in [
        (["--basket=id", "--out=carts.csv"], "is an input"),
        (["--basket=id", "--out=o.dat"], "parquet, csv"),
        (["--basket=id", "--out=o.csv", "--into=t"], "either"),
        (["--basket=id", "--top=0"], "--top must be"),
        (["--basket=rank"], "named like a column"),
    ]:
        assert message in commands.sqlmine(*command, *arguments, status=2).stderr
    assert Path("carts.csv").read_text() == carts
    assert "no rules" in commands.sqlmine("recommend", "plain", "carts.csv", status=2).stderr


def test_a_refusal_suggests_a_command_that_runs():
    sqlmine.mine(TEA, min_count=2, min_confidence=0.5, out="results.duckdb", name="r")
    Path("c.csv").write_text("n,i1,i2,i3\n2,tea,b,\n1,c,,\n3,tea,b,c\n2,b,c,\n")
    told = commands.sqlmine("recommend", "r", "c.csv", "--layout=baskets", status=2).stderr
    [line, *_] = re.findall(r"^  sqlmine (.*)", told, re.MULTILINE)
    assert "milk" in commands.sqlmine(*shlex.split(line)).stdout
