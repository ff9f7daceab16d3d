"""What a result holds, wherever it goes."""

import gc
import math
import random
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

import sqlmine
from sqlmine.store import decode
from tests import naive


def counts(table):
    return {tuple(row["items"]): row["count"] for row in table.to_pylist()}


@pytest.mark.parametrize("longest", [3, 200])
def test_relations_agree_with_the_definitions(out, longest, monkeypatch):
    monkeypatch.setattr(decode, "_PIECE_BYTES", 300)
    monkeypatch.setattr(decode, "_PIECE_ROWS", 50)
    rng = random.Random(longest)
    names = [*"abcde", "z" * longest]
    stores = {
        store: [rng.sample(names, rng.randint(0, 5)) for _ in range(size)]
        for store, size in [(None, 30), ("north", 20), ("tiny", 2)]
    }
    rows = [{"Store": store, "sku": b} for store, baskets in stores.items() for b in baskets]
    result = sqlmine.mine(
        pa.Table.from_pylist(rows),
        item="sku",
        group_by="Store",
        min_group_size=5,
        min_support=0.1,
        min_confidence=0.4,
        out=out,
    )
    expected = {
        (store, itemset): (len(itemset), count, count / len(stores[store]))
        for store in (None, "north")
        for itemset, count in naive.itemsets(stores[store], min_support=0.1).items()
    }
    itemsets = result.itemsets().to_pylist()
    assert expected == {
        (row["Store"], tuple(row["items"])): (row["size"], row["count"], row["support"])
        for row in itemsets
    }
    assert sorted(row["itemset_id"] for row in itemsets) == list(range(1, len(expected) + 1))
    assert sorted(
        (row["itemset_id"], item, row["run_id"]) for row in itemsets for item in row["items"]
    ) == sorted(
        tuple(row.values()) for row in result.sql("SELECT * FROM itemset_items").to_pylist()
    )
    assert {key: value for key, value in expected.items() if len(key[1]) == 1} == {
        (row["Store"], (row["item"],)): (1, row["count"], row["support"])
        for row in result.items().to_pylist()
    }
    groups = {row["Store"]: (row["baskets"], row["skipped"]) for row in result.groups().to_pylist()}
    assert groups == {None: (30, False), "north": (20, False), "tiny": (2, True)}

    rules = result.rules().to_pylist()
    assert len({rule["rule_id"] for rule in rules}) == result.run.rules > 0
    for rule in rules:
        baskets = stores[rule["Store"]]
        body, head = rule["antecedent"], rule["consequent"]
        a, b, ab = (naive.count(baskets, s) / len(baskets) for s in (body, head, body + head))
        measures = [
            ab,
            ab / a,
            ab / a / b,
            ab - a * b,
            (1 - b) / (1 - ab / a) if ab < a else math.inf,
        ]
        columns = ["support", "confidence", "lift", "leverage", "conviction"]
        assert [rule[column] for column in columns] == pytest.approx(measures)
    run = result.sql("SELECT status, baskets, itemsets, min_count FROM run").to_pylist()
    assert run == [{"status": "done", "baskets": 52, "itemsets": len(expected), "min_count": None}]


def test_conviction_is_null_if_the_consequent_is_everywhere(out):
    rules = sqlmine.mine([["ab"], ["ab", "c"]], min_count=1, min_confidence=1, out=out)
    assert rules.sql("SELECT consequent, conviction FROM rules").to_pylist() == [
        {"consequent": ["ab"], "conviction": None}
    ]


def test_items_and_groups_keep_their_type(out):
    for number, items in enumerate(
        [
            pa.array(["NULL", "O'Neil", "salt, fine", '{"x"}\\']),
            pa.array([7, 9_000_000_000]),
            pa.array([-1, 2], pa.int16()),
            pa.array([UUID(int=1), UUID(int=2**127)], pa.uuid()),
            pa.array([Decimal("9.50"), Decimal("10.00")]),
            pa.array([date(2024, 1, 1), date(2024, 2, 29)]),
            pa.array([datetime(2024, 1, 1, 1, 2, 3, 4)]),
            pa.array([False, True]),
        ]
    ):
        table = pa.table({"b": [1] * len(items), "i": items, "g": items.take([0] * len(items))})
        result = sqlmine.mine(
            table, basket="b", item="i", group_by="g", min_count=1, out=out, name=f"r{number}"
        )
        itemsets = result.itemsets()
        assert itemsets["items"].type.value_type == itemsets["g"].type == items.type
        assert counts(itemsets) == naive.itemsets([items.to_pylist()])


def test_nothing_found_gives_empty_typed_relations(out):
    result = sqlmine.mine([[1], [2]], min_count=2, min_confidence=0.5, out=out)
    assert result.itemsets().num_rows == result.items().num_rows == result.rules().num_rows == 0
    assert result.rules()["antecedent"].type.value_type == pa.int64()
    assert "0 itemsets, 0 rules, 2 baskets" in repr(result)


def test_items_follow_the_threshold_that_top_k_reached(out):
    result = sqlmine.mine([["a", "b"], ["a"], ["a", "b"], ["c"]], top_k=1, out=out)
    assert result.items()["item"].to_pylist() == ["a"]
    assert result.run.min_count == 3


def test_queries_take_values_joins_and_their_own_with(out):
    result = sqlmine.mine([["a", "b"], ["a"]], min_count=1, out=out)
    query = """
        WITH pairs AS (SELECT * FROM itemsets WHERE size = $size)
        SELECT i.item, avg(i.count) / 3 AS third, count(*) AS n
        FROM pairs JOIN itemset_items m USING (itemset_id) JOIN items i USING (item), itemsets
        GROUP BY 1 ORDER BY 2; -- done"""
    rows = result.sql(query, {"size": 2}).to_pylist()
    assert [(row["item"], round(float(row["third"]), 2), row["n"]) for row in rows] == [
        ("b", 0.33, 3),
        ("a", 0.67, 3),
    ]
    with pytest.raises(sqlmine.InputError, match="min_confidence="):
        result.rules()


def test_spilled_itemsets_live_as_long_as_their_result(tmp_path, monkeypatch):
    from sqlmine import mined

    spool = mined.Spool.__init__
    monkeypatch.setattr(mined.Spool, "__init__", lambda *given: spool(*given[:3], 0))
    result = sqlmine.mine([list(range(8))], min_count=1, work_dir=tmp_path)
    assert list(tmp_path.iterdir())
    assert counts(result.itemsets()) == naive.itemsets([range(8)])
    assert result.sql("SELECT count(*) AS n FROM itemsets")["n"].to_pylist() == [255]
    del result
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_small_result_in_memory_keeps_no_file(tmp_path):
    result = sqlmine.mine([["a"]], min_count=1, work_dir=tmp_path)
    assert result.sql("SELECT item FROM items").num_rows == 1
    assert not list(tmp_path.iterdir())


def test_a_notebook_shows_the_top_rows_as_text(tmp_path):
    out, name = tmp_path / "test.duckdb", "<i>"
    result = sqlmine.mine([["<script>", "a&b"]], min_count=1, out=out, name=name)
    shown = result._repr_html_()
    assert "3 itemsets" in shown and "{&lt;script&gt;, a&amp;b}" in shown and name not in shown
    sqlmine.drop(name, out)
    assert "There is no result" in result._repr_html_()
